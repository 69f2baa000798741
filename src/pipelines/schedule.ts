import type { ScheduleOptions, ScheduleSpec } from '@temporalio/client';
import { IANAZone } from 'luxon';
import { DURATION_PATTERN, toMs } from '../operations/duration.js';
import type { Schedule } from '../operations/pipeline-definition.js';
import { cronCalendars, parseCron } from './cron.js';
import { firstOfTwins, skippedHourCalendars } from './daylight-saving.js';
import { invalidPipeline } from './problems.js';
import { parseTime } from './times.js';

const OVERLAP = { skip: 'SKIP', queue: 'BUFFER_ALL', allow: 'ALLOW_ALL' } as const;

export function isOnce({ cron }: Schedule): boolean {
  return cron.toLowerCase() === '@once';
}

function intervalMs({ cron }: Schedule): number | undefined {
  const every = /^@every\s+(.*)$/i.exec(cron)?.[1];
  if (every === undefined) return undefined;
  if (DURATION_PATTERN.test(every) && toMs(every) > 0 && toMs(every) % 1000 === 0) return toMs(every);
  throw invalidPipeline(`"${cron}" needs whole seconds with a unit, as in @every 90s or @every 2h.`);
}

export function boundsOf({ start, end, timezone }: Schedule): { startAt?: Date | undefined; endAt?: Date | undefined } {
  return {
    startAt: start === undefined ? undefined : parseTime(start, timezone).toJSDate(),
    endAt: end === undefined ? undefined : parseTime(end, timezone, 'end').toJSDate(),
  };
}

/** Intervals count from `start`, and else from 1970. */
function offsetMs(schedule: Schedule, every: number): number {
  return (Math.ceil((boundsOf(schedule).startAt?.getTime() ?? 0) / 1000) * 1000) % every;
}

export function checkSchedule(schedule: Schedule): void {
  const { cron, timezone, catchUp } = schedule;
  if (timezone !== undefined && (!IANAZone.isValidZone(timezone) || !/^UTC$|^[A-Z]\w+\/[A-Z]/.test(timezone))) {
    throw invalidPipeline(`There is no time zone "${timezone}". Write an IANA name, such as Europe/Berlin or UTC.`);
  }
  const { startAt, endAt } = boundsOf(schedule);
  if (startAt && endAt && endAt < startAt) throw invalidPipeline('`end` is before `start`.');
  if (catchUp && schedule.overlap === 'skip') throw invalidPipeline('`overlap: skip` would drop what `catchUp` runs.');
  if (!isOnce(schedule) && intervalMs(schedule) === undefined) parseCron(cron);
}

/** When Temporal fires. `@once` has no such rule: see `client/pipeline-schedule.ts`. */
export function scheduleSpec(schedule: Schedule, now: Date): ScheduleSpec {
  const { cron, timezone } = schedule;
  const every = intervalMs(schedule);
  if (every) return { ...boundsOf(schedule), intervals: [{ every, offset: offsetMs(schedule, every) }] };
  const shifted = timezone ? skippedHourCalendars(cron, timezone, now.getUTCFullYear()) : [];
  return { ...boundsOf(schedule), timezone, calendars: [...cronCalendars(cron), ...shifted] };
}

export function overlapOf({ overlap, catchUp }: Partial<Schedule>): keyof typeof OVERLAP {
  return overlap ?? (catchUp ? 'queue' : 'skip');
}

export function schedulePolicies(schedule: Partial<Schedule>): ScheduleOptions['policies'] {
  // Five minutes carry a fire across a restart of Temporal. Its own default is a year.
  return { overlap: OVERLAP[overlapOf(schedule)], catchupWindow: schedule.catchUp ? '365d' : '5m' };
}

function adjacentCronFire({ cron, timezone }: Schedule, time: Date, side: 'prev' | 'next'): Date {
  const fires = parseCron(cron, timezone, time);
  const nearest = fires[side]().toDate();
  if (side === 'next') return nearest;
  // Going back, the parser misses a fire whose time of day the clocks jumped over.
  const following = parseCron(cron, timezone, nearest).next().toDate();
  return following < time ? following : nearest;
}

/** The nearest fire before or after `time`, whatever the start and end dates. `@once` has none. */
export function adjacentFire(schedule: Schedule, time: Date, side: 'prev' | 'next'): Date | undefined {
  if (isOnce(schedule)) return undefined;
  const every = intervalMs(schedule);
  if (!every) return adjacentCronFire(schedule, time, side);
  const offset = offsetMs(schedule, every);
  const steps = (time.getTime() - offset) / every;
  return new Date(offset + every * (side === 'prev' ? Math.ceil(steps) - 1 : Math.floor(steps) + 1));
}

/** The earlier fire that one at `time` would repeat, after the clocks went back. Temporal may fire at either, or both. */
export function earlierTwin(schedule: Schedule, time: Date): Date | undefined {
  const { cron, timezone } = schedule;
  return timezone && !isOnce(schedule) && !intervalMs(schedule) ? firstOfTwins(cron, timezone, time) : undefined;
}
