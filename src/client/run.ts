import type { Client, WorkflowExecutionDescription, WorkflowHandle } from '@temporalio/client';
import { DrayageError } from '../operations/errors.js';
import {
  describeProgress,
  FINAL_PROGRESS_MEMO,
  type Progress,
  PROGRESS_QUERY,
  SET_RATE_UPDATE,
} from '../operations/protocol.js';

const QUERY_TIMEOUT_MS = 5000;
const NO_WORKER_AFTER_MS = 3000;

export type RunState = 'running' | 'completed' | 'failed' | 'cancelled' | 'terminated' | 'timed_out';

export interface RunSummary {
  id: string;
  operation: string;
  state: RunState;
  label?: string | undefined;
  startedAt: Date;
  endedAt?: Date | undefined;
}

export interface RunStatus extends RunSummary {
  progress?: Progress | undefined;
  /** Why a running run is not advancing: no worker, or a step that is being retried. */
  trouble?: string | undefined;
}

type Execution = Pick<
  WorkflowExecutionDescription,
  'workflowId' | 'type' | 'status' | 'memo' | 'startTime' | 'closeTime'
>;

export function summarize({ workflowId, type, status, memo, startTime, closeTime }: Execution): RunSummary {
  const state = closeTime && status.name !== 'CONTINUED_AS_NEW' ? (status.name.toLowerCase() as RunState) : 'running';
  const label = memo?.label as string | undefined;
  return { id: workflowId, operation: type, state, label, startedAt: startTime, endedAt: closeTime };
}

function troubleOf({ raw, taskQueue }: WorkflowExecutionDescription): string | undefined {
  const task = raw.pendingWorkflowTask;
  const waitedMs = Date.now() - Number(task?.scheduledTime?.seconds ?? Infinity) * 1000;
  if (!task?.startedTime && waitedMs > NO_WORKER_AFTER_MS + 1000) {
    return `No worker has taken the run from task queue "${taskQueue}". Start one with \`dray worker\`.`;
  }
  const retried = raw.pendingActivities?.find(({ lastFailure }) => lastFailure);
  const limit = retried?.maximumAttempts ? ` of ${retried.maximumAttempts}` : '';
  return retried && `Attempt ${retried.attempt}${limit}, after: ${retried.lastFailure?.message}`;
}

/** A run of an operation. Its failures are `DrayageError`s, whose `type` is stable. */
export class Run<Result> {
  constructor(
    private readonly client: Client,
    /** Temporal's own handle, for what this class does not cover. */
    readonly handle: WorkflowHandle,
  ) {}

  get id(): string {
    return this.handle.workflowId;
  }

  async result(): Promise<Result> {
    try {
      return (await this.handle.result()) as Result;
    } catch (error) {
      throw await this.explain(error as Error);
    }
  }

  /** Phase, done and total. While the run is open, a worker has to answer. */
  async progress(): Promise<Progress> {
    const { memo } = await this.describe();
    return (memo?.[FINAL_PROGRESS_MEMO] as Progress | undefined) ?? this.queryProgress();
  }

  /** What is known of the run, with or without a worker. */
  async status(): Promise<RunStatus> {
    const description = await this.describe();
    const summary = summarize(description);
    if (summary.state !== 'running') {
      return { ...summary, progress: description.memo?.[FINAL_PROGRESS_MEMO] as Progress | undefined };
    }
    const begun = description.historyLength > 2;
    const progress = begun ? await this.queryProgress().catch(() => undefined) : undefined;
    return { ...summary, progress, trouble: troubleOf(description) };
  }

  /** Asks the run to stop and clean up. `result()` rejects once it has. */
  async cancel(): Promise<void> {
    await this.handle.cancel().catch((error: Error) => this.rethrow(error));
  }

  /** Changes the write rate of a load or copy while it runs. It applies within about ten seconds. */
  async setMaxWriteUnitsPerSecond(rate: number): Promise<void> {
    await this.handle.executeUpdate(SET_RATE_UPDATE, { args: [rate] }).catch((error: Error) => this.rethrow(error));
  }

  private describe(): Promise<WorkflowExecutionDescription> {
    return this.handle.describe().catch((error: Error) => this.rethrow(error));
  }

  private queryProgress(): Promise<Progress> {
    return this.client.withDeadline(Date.now() + QUERY_TIMEOUT_MS, () => this.handle.query<Progress>(PROGRESS_QUERY));
  }

  private async rethrow(error: Error): Promise<never> {
    throw await this.explain(error);
  }

  private async explain(error: Error): Promise<Error> {
    if (error.name === 'WorkflowNotFoundError') {
      return new DrayageError('RunNotFound', `Run "${this.id}" is not open, or does not exist. See \`dray list\`.`);
    }
    if (error.name !== 'WorkflowFailedError' && error.name !== 'WorkflowUpdateFailedError') return error;
    const cause = error.cause as Error & { type?: string; details?: Record<string, unknown>[] };
    if (cause.name === 'CancelledFailure') {
      const { progress } = await this.status();
      const reached = progress ? ` Last progress: ${describeProgress(progress)}.` : '';
      return new DrayageError('Cancelled', `The run was cancelled.${reached}`, { progress });
    }
    if (cause.name === 'TerminatedFailure') return new DrayageError('Terminated', 'The run was terminated.');
    if (cause.name === 'TimeoutFailure') return new DrayageError('Timeout', 'Temporal timed the run out.');
    return new DrayageError(cause.type ?? cause.name, cause.message, cause.details?.[0]);
  }
}
