import { DrayageError } from '../operations/errors.js';
import type { Schedule } from '../operations/pipeline-definition.js';
import { earlierTwin } from '../pipelines/schedule.js';
import { parseTime } from '../pipelines/times.js';
import { findSynced, notSynced, type SyncTarget } from './pipeline-schedule.js';

const MOST_FIRES = 999;
const LOOK_BACK_MS = 6 * 3_600_000;

/** The client takes a plain number where its types ask for a Long. */
export function toTimestamp(time: Date): never {
  return { seconds: Math.floor(time.getTime() / 1000), nanos: time.getUTCMilliseconds() * 1e6 } as never;
}

/** The times at which a schedule fires, after `from` and up to `to`, as Temporal works them out. At most 1,000. */
export async function firesBetween(
  { temporal }: Pick<SyncTarget, 'temporal'>,
  scheduleId: string,
  from: Date,
  to: Date,
): Promise<Date[]> {
  const request = {
    namespace: temporal.options.namespace,
    scheduleId,
    startTime: toTimestamp(from),
    endTime: toTimestamp(to),
  };
  const { startTime } = await temporal.workflowService.listScheduleMatchingTimes(request);
  return startTime.map(({ seconds }) => new Date(Number(seconds) * 1000));
}

const includes = (fires: Date[], time?: Date): boolean => fires.some((fire) => fire.getTime() === time?.getTime());

/** Whether the clocks went back, and Temporal has fired for this time of day already. */
export async function isSecondFire(
  target: SyncTarget,
  scheduleId: string,
  schedule: Schedule,
  time: Date,
): Promise<boolean> {
  const twin = earlierTwin(schedule, time);
  // Which of the two Temporal finds depends on the fires before them.
  return (
    !!twin && includes(await firesBetween(target, scheduleId, new Date(twin.getTime() - LOOK_BACK_MS), time), twin)
  );
}

export interface BackfillOptions {
  /** ISO dates or times, in the schedule's time zone unless they say. Both count, and a date counts whole. */
  from: string;
  to: string;
  /** Start all runs at once. Default: one at a time, in order. */
  parallel?: boolean | undefined;
  dryRun?: boolean | undefined;
}

/** Has Temporal run the fires of a past range, and returns their times. */
export async function backfill(target: SyncTarget, name: string, options: BackfillOptions): Promise<Date[]> {
  const synced = await findSynced(target, name);
  if (!synced) throw notSynced(target, name);
  const { schedule } = synced.pipeline;
  const refuse = (message: string): Error => new DrayageError('InvalidInput', message);
  if (!schedule) throw refuse(`Pipeline ${name} has no schedule. To run it for one date, give runPipeline a \`date\`.`);
  const start = new Date(parseTime(options.from, schedule.timezone).toMillis() - 1);
  const end = new Date(Math.min(Date.now(), parseTime(options.to, schedule.timezone, 'end').toMillis()));
  const fires = end > start ? await firesBetween(target, synced.scheduleId, start, end) : [];
  if (fires.length === 0) {
    throw refuse(
      `Pipeline ${name} has no past fire from ${options.from} to ${options.to}, within its start and end dates.`,
    );
  }
  if (fires.length > MOST_FIRES) throw refuse(`That is over ${MOST_FIRES} runs, which is the most in one backfill.`);
  const overlap = options.parallel ? 'ALLOW_ALL' : 'BUFFER_ALL';
  if (!options.dryRun) await target.temporal.schedule.getHandle(synced.scheduleId).backfill({ start, end, overlap });
  return fires.filter((fire) => !includes(fires, earlierTwin(schedule, fire)));
}
