// One pipeline as one Temporal Schedule.
import {
  type Client,
  type ScheduleDescription,
  ScheduleNotFoundError,
  type ScheduleOptions,
  type ScheduleSummary,
} from '@temporalio/client';
import { DrayageError } from '../operations/errors.js';
import type { Pipeline } from '../operations/pipeline-definition.js';
import { toPipeline } from '../pipelines/check.js';
import { invalidPipeline } from '../pipelines/problems.js';
import { PIPELINE_TASK } from '../pipelines/run-state.js';
import { forListing } from './listing.js';

/** A deployment, and the environment that its synced pipelines run in. */
export interface SyncTarget {
  temporal: Client;
  taskQueue: string;
  environment?: string | undefined;
}

/** A schedule's memo, which listings carry and updates cannot change. */
export interface Mark {
  name: string;
  taskQueue: string;
  environment?: string | undefined;
  /** What made it: a folder, a name, or the tables. */
  source: string;
  /** Its item's `schedule_id`. */
  key?: string | undefined;
}

export type Synced = ScheduleSummary & { mark: Mark };

/** The memo of a schedule's action, which updates do change. Each run inherits it. */
export interface ActionMemo {
  label: string;
  digest?: string;
  problem?: string;
}

export function scheduleIdOf({ taskQueue, environment }: Omit<SyncTarget, 'temporal'>, name: string): string {
  return `${taskQueue}:${name}${environment ? `@${environment}` : ''}`;
}

export function markOf({ memo }: Pick<ScheduleSummary, 'memo'>): Mark | undefined {
  return memo?.drayage as Mark | undefined;
}

export function actionOf(
  { taskQueue }: SyncTarget,
  id: string,
  input: object,
  memo: ActionMemo,
): ScheduleOptions['action'] {
  return {
    type: 'startWorkflow',
    workflowType: PIPELINE_TASK,
    // Temporal appends the fire time.
    workflowId: id,
    taskQueue,
    args: [input],
    memo: { ...memo },
    staticSummary: memo.label,
  };
}

/** The pipelines that are synced to a task queue, in any environment. The listing can lag by a moment. */
export async function listSynced({ temporal, taskQueue }: SyncTarget): Promise<Synced[]> {
  const synced: Synced[] = [];
  for await (const summary of forListing(temporal).schedule.list({ pageSize: 500 })) {
    const mark = markOf(summary);
    if (mark?.taskQueue === taskQueue) synced.push({ ...summary, mark });
  }
  return synced;
}

export function ignoringMissingSchedule(error: unknown): undefined {
  if (!(error instanceof ScheduleNotFoundError)) throw error;
  return undefined;
}

export function describeSchedule({ temporal }: SyncTarget, id: string): Promise<ScheduleDescription | undefined> {
  return temporal.schedule.getHandle(id).describe().catch(ignoringMissingSchedule);
}

export interface SyncedPipeline {
  scheduleId: string;
  environment?: string | undefined;
  pipeline: Pipeline;
}

/** A synced pipeline: the one synced for the target's environment, and else the one synced for none. */
export async function findSynced(target: SyncTarget, name: string): Promise<SyncedPipeline | undefined> {
  for (const environment of new Set([target.environment, undefined])) {
    const scheduleId = scheduleIdOf({ ...target, environment }, name);
    const described = await describeSchedule(target, scheduleId);
    if (!described || markOf(described)?.name !== name) continue;
    const { args = [], memo } = described.action;
    const { problem } = (memo ?? {}) as Partial<ActionMemo>;
    if (problem) throw invalidPipeline(`Pipeline ${name} is broken:\n${problem}`);
    return { scheduleId, environment, pipeline: toPipeline((args[0] as { definition: unknown }).definition) };
  }
  return undefined;
}

export function notSynced({ taskQueue, environment }: SyncTarget, name: string): DrayageError {
  const where = `task queue "${taskQueue}"${environment ? `, environment "${environment}"` : ''}`;
  const advice = '`dray pipeline list` shows what is; one that was synced with --env needs that environment.';
  return new DrayageError('PipelineNotFound', `No pipeline "${name}" is synced to ${where}. ${advice}`);
}
