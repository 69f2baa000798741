// When clocks change, cron and Airflow still run a job of a fixed hour once. Temporal would run it twice, or not at all.
import type { CalendarSpec } from '@temporalio/client';
import { DateTime, IANAZone } from 'luxon';
import { MONTHS, parseCron } from './cron.js';

const MINUTE_MS = 60_000;
const STEP_MS = 14 * 86_400_000;
const [YEARS_BACK, YEARS_AHEAD] = [10, 10];

/** Clock times that never come, written as if they were UTC. */
interface Gap {
  from: number;
  to: number;
}

const knownGaps = new Map<string, Gap[]>();

function findGaps(timezone: string, year: number): Gap[] {
  const zone = IANAZone.create(timezone);
  const gaps: Gap[] = [];
  for (let at = Date.UTC(year - YEARS_BACK, 0); at < Date.UTC(year + YEARS_AHEAD + 1, 0); at += STEP_MS) {
    const [before, after] = [zone.offset(at), zone.offset(at + STEP_MS)];
    if (after <= before) continue;
    let [early, late] = [at, at + STEP_MS];
    while (late - early > MINUTE_MS) {
      const middle = early + Math.floor((late - early) / MINUTE_MS / 2) * MINUTE_MS;
      if (zone.offset(middle) === before) early = middle;
      else late = middle;
    }
    gaps.push({ from: late + before * MINUTE_MS, to: late + after * MINUTE_MS });
  }
  return gaps;
}

const runsEveryHour = (cron: string): boolean => parseCron(cron).fields.hour.values.length === 24;

/** Fires for the times that the clocks jump over: 02:30 becomes 03:30. */
export function skippedHourCalendars(cron: string, timezone: string, year: number): CalendarSpec[] {
  if (runsEveryHour(cron)) return [];
  const key = `${timezone} ${year}`;
  const gaps = knownGaps.get(key) ?? findGaps(timezone, year);
  knownGaps.set(key, gaps);
  return gaps.flatMap(({ from, to }) => {
    const fires = parseCron(cron, 'UTC', new Date(from - 1000));
    const byHour = new Map<string, CalendarSpec & { minute: number[] }>();
    for (let fire = fires.next().getTime(); fire < to; fire = fires.next().getTime()) {
      const { year, month, day, hour, minute } = DateTime.fromMillis(fire + to - from, { zone: 'UTC' });
      const calendar = byHour.get(`${day} ${hour}`) ?? {
        year,
        month: MONTHS[month - 1],
        dayOfMonth: day,
        hour,
        minute: [],
      };
      calendar.minute.push(minute);
      byHour.set(`${day} ${hour}`, calendar);
    }
    return [...byHour.values()];
  });
}

/** If the clocks have gone back and this fire's time of day has come once already: when that was. */
export function firstOfTwins(cron: string, timezone: string, fire: Date): Date | undefined {
  const twins = DateTime.fromJSDate(fire, { zone: timezone }).getPossibleOffsets();
  const first = twins.find((twin) => twin.toMillis() < fire.getTime());
  return first && !runsEveryHour(cron) ? first.toJSDate() : undefined;
}
