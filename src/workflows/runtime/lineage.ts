import { type ActivityOptions, CancellationScope, log, workflowInfo } from '@temporalio/workflow';
import type { LineageNotice } from '../../activities/lineage/emit.js';
import { call } from './call.js';
import { rootFailure } from './failure.js';

// A lineage server that is down may delay a run's end by this much, and no more.
const DELIVERY: ActivityOptions = { scheduleToCloseTimeout: '10s', retry: { maximumAttempts: 3 } };

export type EndLineage = (eventType: LineageNotice['eventType'], error?: string) => Promise<void>;

/** Reports a run's start in the background, and returns the function that reports its end. Neither can fail. */
export function startLineage(operation: string, input: unknown): EndLineage {
  const { firstExecutionRunId: runId, continuedFromExecutionRunId } = workflowInfo();
  const emit: EndLineage = (eventType, error) => {
    const notice = { eventType, time: Date.now(), runId, operation, input, error };
    return CancellationScope.nonCancellable(() =>
      call('emitLineage', notice, `Report ${eventType} to OpenLineage`, DELIVERY),
    ).catch((failed: unknown) => log.warn(`A lineage event was lost. ${rootFailure(failed).message}`));
  };
  const started = continuedFromExecutionRunId ? Promise.resolve() : emit('START');
  return async (eventType, error) => {
    await Promise.all([started, emit(eventType, error)]);
  };
}
