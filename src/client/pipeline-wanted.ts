// What a pipeline's schedule should be.
import type { ScheduleDescription, ScheduleOptions, ScheduleSpec, ScheduleUpdateOptions } from '@temporalio/client';
import type { Pipeline, Schedule } from '../operations/pipeline-definition.js';
import { shorten } from '../operations/protocol.js';
import { digestOf, packDefinition } from '../pipelines/packing.js';
import { boundsOf, isOnce, schedulePolicies, scheduleSpec } from '../pipelines/schedule.js';
import type { PipelineEntry } from '../pipelines/tables/compile.js';
import { type ActionMemo, actionOf, scheduleIdOf, type SyncTarget } from './pipeline-schedule.js';

export const NEVER = new Date('2099-12-31T00:00:00Z');
export const BROKEN = 'Broken: ';
const DIGEST_IN_NOTE = / \[drayage (\w+)\]$/;
const LONGEST_NOTE = 600;

/** A sync ends a schedule's note with a digest of its definition, so that a listing tells what has changed. */
export function readNote(note = ''): { text: string; digest?: string | undefined } {
  return { text: note.replace(DIGEST_IN_NOTE, ''), digest: DIGEST_IN_NOTE.exec(note)?.[1] };
}

export interface Wanted {
  digest: string;
  /** Whether it must be paused, whatever anyone does by hand. */
  held: boolean;
  /** Given the schedule as it is now, if there is one. */
  options(current?: ScheduleDescription): ScheduleUpdateOptions & { state: ScheduleOptions['state'] };
}

/** Why a pipeline starts nothing by a timer. Such a schedule is paused, or Temporal would delete it as idle in a week. */
function restingNote({ paused, schedule }: Pipeline, now: Date): string | undefined {
  if (paused) return 'disabled in its definition';
  if (!schedule) return 'no schedule';
  const { startAt = now, endAt = NEVER } = boundsOf(schedule);
  if (endAt < now) return 'its end date has passed';
  return isOnce(schedule) && startAt <= now ? 'nothing more to fire' : undefined;
}

function onceSpec(schedule: Schedule): ScheduleSpec {
  const { startAt } = boundsOf(schedule);
  // The second fire, which is a lifetime away, keeps the schedule and so the knowledge that it has run.
  const fires = startAt ? [startAt, NEVER] : [];
  const fields = (at: Date): number[] => [
    at.getUTCSeconds(),
    at.getUTCMinutes(),
    at.getUTCHours(),
    at.getUTCDate(),
    at.getUTCMonth() + 1,
  ];
  return { cronExpressions: fires.map((at) => `${fields(at).join(' ')} * ${at.getUTCFullYear()}`) };
}

function wantedFor(target: SyncTarget, pipeline: Pipeline, now: Date): Wanted {
  const { name, schedule } = pipeline;
  const resting = restingNote(pipeline, now);
  // The fires for clock changes reach a fixed number of years ahead.
  const digest = digestOf([pipeline, resting, schedule?.timezone && now.getUTCFullYear()]);
  const input = { definition: packDefinition(pipeline), environment: target.environment };
  const cron = schedule ? [schedule.cron, schedule.timezone].filter(Boolean).join(' ') : undefined;
  return {
    digest,
    held: resting !== undefined,
    options(current) {
      const { paused, note } = current?.state ?? {};
      const pausedByHand = paused === true && !readNote(note).digest && resting === undefined;
      const hasRun = (current?.info.numActionsTaken ?? 0) > 0;
      const { startAt, endAt = NEVER } = schedule ? boundsOf(schedule) : {};
      const isDue = !!schedule && !pipeline.paused && !hasRun && (startAt ?? now) <= now && endAt >= now;
      const catchesUp = isDue && !pausedByHand && schedule.catchUp && startAt && !isOnce(schedule);
      const text = [cron, resting].filter(Boolean).join('; ');
      return {
        spec: !schedule ? {} : isOnce(schedule) ? onceSpec(schedule) : scheduleSpec(schedule, now),
        action: actionOf(target, scheduleIdOf(target, name), input, { label: `Pipeline ${name}`, digest }),
        policies: schedulePolicies(schedule ?? {}),
        state: {
          paused: pausedByHand || resting !== undefined,
          note: pausedByHand ? note : `${text} [drayage ${digest}]`,
          triggerImmediately: isDue && isOnce(schedule),
          backfill: catchesUp ? [{ start: new Date(startAt.getTime() - 1), end: now }] : undefined,
        },
      };
    },
  };
}

/** A broken pipeline keeps its schedule and its history. It is paused, and its note says why. */
function wantedWhenBroken(target: SyncTarget, name: string, problem: string): Wanted {
  const digest = digestOf(problem);
  const memo: ActionMemo = { label: `Pipeline ${name}`, digest, problem };
  return {
    digest,
    held: true,
    options(current) {
      const { paused, note } = current?.state ?? {};
      // Mending it must not undo someone's pause.
      const pausedByHand = paused === true && !readNote(note).digest;
      return {
        spec: current?.spec ?? {},
        action: actionOf(target, scheduleIdOf(target, name), { name, environment: target.environment }, memo),
        policies: current?.policies,
        state: {
          paused: true,
          note: pausedByHand ? note : `${BROKEN}${shorten(problem, LONGEST_NOTE)} [drayage ${digest}]`,
        },
      };
    },
  };
}

export function wantedSchedule(target: SyncTarget, entry: PipelineEntry, now: Date): Wanted {
  return 'problem' in entry
    ? wantedWhenBroken(target, entry.name, entry.problem)
    : wantedFor(target, entry.pipeline, now);
}
