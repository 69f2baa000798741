import { ApplicationFailure, Context } from '@temporalio/activity';
import { DrayageError } from '../../operations/errors.js';
import type { ActivityContext } from '../runtime/context.js';
import { checkpointSlot } from '../s3/checkpoint-slot.js';

/** Counts the attempts in a row that got no further, so that a long transfer may be interrupted any number of times. */
export class Attempts {
  private readonly info = Context.current().info;
  private readonly furthest;

  /** With no `limit`, the request may be sent only once. */
  constructor(
    private readonly limit: number | undefined,
    private readonly context: ActivityContext,
  ) {
    this.furthest = checkpointSlot<{ attempt: number; page: number; bytes: number }>(context, 'furthest');
  }

  reached(page: number, bytes = 0): void {
    const before = this.furthest.get();
    if (!before || (page - before.page || bytes - before.bytes) > 0)
      this.furthest.set({ attempt: this.info.attempt, page, bytes });
  }

  /** An attempt whose worker died could not give up by itself. */
  refuseIfSpent(): void {
    if (this.left() < 0) throw this.finalFailure(new Error('The transfer was interrupted, as its worker stopped.'));
  }

  /** Whether the workflow will try again after this error. */
  willRetry(error: unknown): boolean {
    const { cancellationDetails: why } = Context.current();
    if (this.context.signal.aborted && !why?.workerShutdown) return false;
    const lastOfPolicy = this.info.attempt === this.info.retryPolicy?.maximumAttempts;
    return !(error instanceof DrayageError) && this.left() > 0 && !lastOfPolicy;
  }

  finalFailure(error: unknown): DrayageError {
    if (error instanceof DrayageError) return error;
    const advice = this.limit
      ? `Gave up after ${this.limit} attempts.`
      : 'The request may have taken effect, so it is not sent again. Set `retry` if that is safe.';
    const details = error instanceof ApplicationFailure ? (error.details?.[0] as Record<string, unknown>) : undefined;
    return new DrayageError(
      details ? 'HttpError' : 'TransferFailed',
      `${(error as Error).message}\n${advice}`,
      details,
    );
  }

  private left(): number {
    const first = this.limit ? (this.furthest.get()?.attempt ?? 1) : 1;
    return (this.limit ?? 1) - (this.info.attempt - first + 1);
  }
}
