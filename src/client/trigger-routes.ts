// How objects reach a pipeline's batching workflow. The queue, the listing and the Lambda handler all come this way.
import type { Trigger } from '../operations/trigger.js';
import type { ObjectFilter } from '../pipelines/triggers/filter.js';
import { pipelineFilter } from '../pipelines/triggers/loops.js';
import {
  type Arrival,
  BATCHER_WORKFLOW,
  batchingOf,
  DELIVER_SIGNAL,
  type Delivery,
  takeFirst,
} from '../pipelines/triggers/protocol.js';
import { findSynced, scheduleIdOf, type SyncTarget } from './pipeline-schedule.js';

const MOST_IN_A_SIGNAL = 1000;
const SIGNAL_BYTES = 200_000;

export interface Route {
  name: string;
  /** Its batching workflow. */
  workflowId: string;
  trigger: Trigger;
  paused: boolean;
  takes: ObjectFilter;
}

/** The trigger of a synced pipeline as it is now. Fails with `InvalidPipeline` if the pipeline is broken. */
export async function findRoute(target: SyncTarget, name: string): Promise<Route | undefined> {
  const synced = await findSynced(target, name);
  const trigger = synced?.pipeline.trigger;
  if (!trigger || synced.scheduleId !== scheduleIdOf(target, name)) return undefined;
  const { pipeline, scheduleId } = synced;
  const takes = pipelineFilter(trigger, pipeline);
  return { name, workflowId: `${scheduleId}/trigger`, trigger, paused: pipeline.paused === true, takes };
}

/** Once this returns, Temporal has the objects. `sent` is awaited after each signal. */
export async function deliver(
  { temporal, taskQueue, environment }: SyncTarget,
  { name, workflowId, trigger }: Route,
  objects: Arrival[],
  sent?: (count: number) => Promise<void>,
): Promise<void> {
  for (const left = [...objects]; left.length > 0;) {
    const delivery: Delivery = {
      batching: batchingOf(trigger),
      objects: takeFirst(left, MOST_IN_A_SIGNAL, SIGNAL_BYTES),
    };
    await temporal.workflow.signalWithStart(BATCHER_WORKFLOW, {
      workflowId,
      taskQueue,
      args: [{ pipeline: { name, environment } }],
      signal: DELIVER_SIGNAL,
      signalArgs: [delivery],
      staticSummary: `Start runs of ${name}`,
    });
    await sent?.(delivery.objects.length);
  }
}
