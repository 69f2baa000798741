import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex } from '@noble/hashes/utils.js';
import { defineUpdate, log, setHandler, workflowInfo } from '@temporalio/workflow';
import { describeProgress, type Progress, SET_RATE_UPDATE } from '../../operations/protocol.js';
import { showDetails } from './details.js';
import { failure } from './failure.js';
import { Janitor } from './janitor.js';

/** What the worker that took a run's first step says about its deployment. It is recorded, so replay sees the same. */
export interface Deployment {
  heavyQueue: string;
  staging?: string | undefined;
  hasLineage?: boolean;
}

/** One run of an operation: its identity, its progress and its janitor. */
export class Run {
  readonly janitor = new Janitor((warning) => this.warn(warning));
  readonly warnings: string[] = [];
  progress: Progress = { phase: 'Checking', done: 0 };
  /** The cap that fan-outs share, in units a second. */
  rate: number | undefined;
  /** Whether a remote job that must not be repeated has taken effect, or may have. */
  mayHaveApplied = false;
  deployment: Deployment = { heavyQueue: workflowInfo().taskQueue };

  /** Lets an Update change `rate`. */
  acceptRateChanges(): void {
    setHandler(defineUpdate<void, [number]>(SET_RATE_UPDATE), (rate) => void (this.rate = rate), {
      description: 'Changes the most write units that the run spends in a second.',
      validator(rate) {
        if (!(Number.isFinite(rate) && rate >= 1))
          throw failure('InvalidInput', 'The rate must be a number from 1 up.');
      },
    });
  }

  report(progress: Progress): void {
    this.progress = progress;
    showDetails(describeProgress(progress));
  }

  phase(phase: string, note?: string): void {
    this.report({ phase, done: 0, note });
  }

  warn(warning: string): void {
    log.warn(warning);
    this.warnings.push(warning);
  }

  /** 64 hex digits that are the same on every retry and replay of this run, and differ from any other run's. */
  token(step: string, ...inputs: unknown[]): string {
    const { firstExecutionRunId, attempt } = workflowInfo();
    return bytesToHex(sha256(new TextEncoder().encode(JSON.stringify([firstExecutionRunId, attempt, step, inputs]))));
  }

  /** A short id for the names of things that belong to this run alone. */
  get id(): string {
    return this.token('id').slice(0, 20);
  }
}
