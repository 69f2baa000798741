import { firesBetween } from '../../client/pipeline-fires.js';
import { describeSchedule } from '../../client/pipeline-schedule.js';
import { ownDeployment } from './values.js';

/** The fires in a span that Temporal dropped because a run was still going, and when the next one is. */
export async function findSkippedFires(span: {
  scheduleId: string;
  from: number;
  to: number;
}): Promise<{ skipped: string[]; nextFireAt?: number | undefined }> {
  const target = ownDeployment();
  const described = await describeSchedule(target, span.scheduleId);
  if (!described) return { skipped: [] };
  const { state, info } = described;
  const later = await firesBetween(
    target,
    span.scheduleId,
    new Date(span.to),
    info.nextActionTimes[0] ?? new Date(span.to),
  );
  const nextFireAt = later[0]?.getTime();
  if (state.paused || info.numActionsSkippedOverlap === 0) return { skipped: [], nextFireAt };
  const ran = new Set(info.recentActions.map(({ scheduledAt }) => scheduledAt.getTime()));
  const fires = await firesBetween(target, span.scheduleId, new Date(span.from), new Date(span.to));
  return { skipped: fires.filter((fire) => !ran.has(fire.getTime())).map((fire) => fire.toISOString()), nextFireAt };
}
