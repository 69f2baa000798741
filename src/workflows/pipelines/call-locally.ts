import { CancellationScope, scheduleLocalActivity } from '@temporalio/workflow';
import type { Activities, ActivityInput, ActivityResult } from '../../activities/all.js';
import { ACTIVITY_PREFIX } from '../../operations/protocol.js';
import { RETRY } from '../runtime/call.js';

/** Runs a short step in the worker that runs the workflow. History records its result, but not its input. */
export function callLocally<Name extends keyof Activities>(
  name: Name,
  input: ActivityInput<Name>,
): Promise<ActivityResult<Name>> {
  return CancellationScope.nonCancellable(() =>
    scheduleLocalActivity(ACTIVITY_PREFIX + name, [input], { startToCloseTimeout: '5m', retry: RETRY }),
  );
}
