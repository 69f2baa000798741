import { CancellationScope, condition, log, setCurrentDetails } from '@temporalio/workflow';
import { backoffMs } from '../runtime/backoff.js';
import { endsRun, rootFailure } from '../runtime/failure.js';

const LONGEST_PAUSE_MS = 60_000;

/** A trigger outlives any fault. This shows each one, and pauses for longer as they go on. */
export class Setbacks {
  private since: number | undefined;

  constructor(private readonly what: string) {}

  /** Undefined after a failure and its pause, which `wake` can cut short. */
  async attempt<Result>(step: () => Promise<Result>, wake = (): boolean => false): Promise<Result | undefined> {
    const startedAt = Date.now();
    try {
      const result = await step();
      if (this.since !== undefined) setCurrentDetails('');
      this.since = undefined;
      return result;
    } catch (error) {
      if (!endsRun(error) || CancellationScope.current().consideredCancelled) throw error;
      // A step that worked for a long while before it failed begins a new count.
      if (this.since === undefined || Date.now() - startedAt > LONGEST_PAUSE_MS) this.since = Date.now();
      const message = `Could not ${this.what}, and will try again. ${rootFailure(error).message}`;
      log.error(message);
      setCurrentDetails(message);
      await condition(wake, backoffMs(Date.now() - this.since, LONGEST_PAUSE_MS));
      return undefined;
    }
  }
}
