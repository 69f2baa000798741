import {
  ActivityFailure,
  type ActivityOptions,
  CancelledFailure,
  type RetryPolicy,
  scheduleActivity,
} from '@temporalio/workflow';
import type { Activities, ActivityInput, ActivityResult } from '../../activities/all.js';
import { ACTIVITY_PREFIX, shorten } from '../../operations/protocol.js';

/** About four minutes of trying. No error is retried for ever. */
export const RETRY: RetryPolicy = { initialInterval: '1s', maximumInterval: '1m', maximumAttempts: 10 };

/** For a check inside a long wait, which should outlast an outage of half an hour. */
export const PATIENT: ActivityOptions = { retry: { ...RETRY, maximumAttempts: 35 } };

/** An activity that creates something a janitor must find gets no longer than this; see `janitor.ts`. */
export const CREATE_TIMEOUT_MS = 30_000;

export const ACTIVITY_DEFAULTS: ActivityOptions = {
  // Only a backstop: a dead worker shows by its heartbeat, and a stalled request by its own timeout.
  startToCloseTimeout: '24h',
  heartbeatTimeout: '10s',
  // The default does not wait, and cleanup would race an activity that is still writing.
  cancellationType: 'WAIT_CANCELLATION_COMPLETED',
  retry: RETRY,
};

/** Calls an activity whose name is data. */
export async function callByName<Result>(
  name: string,
  input: unknown,
  summary: string,
  options: ActivityOptions = {},
): Promise<Result> {
  try {
    const settings = { ...ACTIVITY_DEFAULTS, summary: shorten(summary), ...options };
    return await scheduleActivity(ACTIVITY_PREFIX + name, [input], settings);
  } catch (error) {
    // After a cancel, Temporal does not retry a passing fault. The cancel ended the step, not the fault.
    const cancelled = error instanceof ActivityFailure && error.retryState === 'CANCEL_REQUESTED';
    throw cancelled ? new CancelledFailure('The step was cancelled.') : error;
  }
}

/** Calls one of our activities. `summary` is what the Temporal UI shows for it. */
export function call<Name extends keyof Activities>(
  name: Name,
  input: ActivityInput<Name>,
  summary: string,
  options?: ActivityOptions,
): Promise<ActivityResult<Name>> {
  return callByName(name, input, summary, options);
}
