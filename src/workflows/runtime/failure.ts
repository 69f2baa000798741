import {
  ActivityFailure,
  ApplicationFailure,
  ChildWorkflowFailure,
  isCancellation,
  TemporalFailure,
  TimeoutFailure,
} from '@temporalio/workflow';
import { DrayageError } from '../../operations/errors.js';

export function failure(type: string, message: string, details?: unknown): ApplicationFailure {
  const made = ApplicationFailure.create({
    type,
    message,
    nonRetryable: true,
    details: details ? [details] : undefined,
  });
  // The message is the whole story, and in the UI a stack would bury it.
  return Object.assign(made, { stack: '' });
}

/** False for a bug in workflow code, which must stall the run until it is fixed rather than end it. */
export function endsRun(error: unknown): boolean {
  return error instanceof TemporalFailure || error instanceof DrayageError;
}

/** Strips the "Activity task failed" wrappers, so that a run's own failure says what went wrong. */
export function rootFailure(error: unknown): ApplicationFailure {
  if (error instanceof ApplicationFailure) return error;
  if (error instanceof DrayageError) return failure(error.type, error.message, error.details);
  if (error instanceof ActivityFailure && error.cause instanceof TimeoutFailure) {
    const cause = error.cause.timeoutType === 'HEARTBEAT' ? 'its worker stopped answering' : 'it ran out of time';
    return failure('StepTimeout', `The step ${error.activityType} failed on its last attempt: ${cause}.`);
  }
  if ((error instanceof ActivityFailure || error instanceof ChildWorkflowFailure) && error.cause) {
    return rootFailure(error.cause);
  }
  return failure((error as Error).name, (error as Error).message);
}

/** The same failure with one more sentence, such as what it left written. Cancellations pass unchanged. */
export function withRemark(error: unknown, remark: string, details?: object): unknown {
  if (isCancellation(error) || !endsRun(error)) return error;
  const root = rootFailure(error);
  const merged = { ...(root.details?.[0] as object | undefined), ...details };
  return failure(root.type ?? 'Error', `${root.message}\n${remark}`, merged);
}
