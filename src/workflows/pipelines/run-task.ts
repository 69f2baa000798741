import { CancellationScope, isCancellation, sleep, startChild, workflowInfo } from '@temporalio/workflow';
import type { Prepared } from '../../activities/pipelines/prepare.js';
import { toMs } from '../../operations/duration.js';
import { shorten } from '../../operations/protocol.js';
import { type Held, type Outcome, outcomeKey, PIPELINE_TASK, type PlannedTask } from '../../pipelines/run-state.js';
import { call, callByName } from '../runtime/call.js';
import { activityOptionsOf, isSingleActivity } from '../runtime/define.js';
import { endsRun, failure, rootFailure } from '../runtime/failure.js';
import type { Run } from '../runtime/run.js';
import type { Books } from './books.js';
import { callLocally } from './call-locally.js';

const DEFAULT_RETRY_DELAY = '30s';
const LONGEST_MESSAGE = 1500;
/** Another try would fail in the same way, or go against what someone asked for. */
const FINAL = new Set([
  'InvalidInput',
  'InvalidPipeline',
  'TemplateError',
  'ValueTooLarge',
  'MayHaveApplied',
  'CancelledFailure',
  'TerminatedFailure',
]);

/** A task, or one item of its `forEach`. */
export interface Unit {
  task: PlannedTask;
  each?: { list: Held<unknown[]>; index: number } | undefined;
}

export function errorOf(error: unknown): { type: string; message: string } {
  if (!endsRun(error)) throw error;
  const { type, message } = rootFailure(error);
  return { type: type ?? 'Error', message: shorten(message, LONGEST_MESSAGE) };
}

/** Runs units, each through all its tries. */
export class UnitRunner {
  /** By key: what `dray watch` says of a unit that is waiting for its next try. */
  readonly notes = new Map<string, string>();
  private largeStarts: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly run: Run,
    private readonly books: Books,
    private readonly environment: string | undefined,
  ) {}

  async runToEnd(unit: Unit): Promise<Outcome> {
    const { retries = 0, retryDelay = DEFAULT_RETRY_DELAY } = unit.task;
    const key = outcomeKey(unit.task.name, unit.each?.index);
    const scope = CancellationScope.current();
    for (let attempt = 1; ; attempt++) {
      const outcome: Outcome = { state: 'running', ...(attempt > 1 && { attempts: attempt }) };
      try {
        const prepared = await this.prepare(unit, key);
        outcome.item = prepared.item;
        const held = await this.withTimeout(unit.task, () => this.start(unit.task, key, attempt, prepared, outcome));
        return { ...outcome, state: 'succeeded', ...('stored' in held ? held : { result: held.value }) };
      } catch (thrown) {
        const error = errorOf(thrown);
        if (scope.consideredCancelled) return { ...outcome, state: 'cancelled' };
        const failed: Outcome = { ...outcome, state: 'failed', error };
        const { final } = (rootFailure(thrown).details?.[0] ?? {}) as { final?: boolean };
        if (attempt > retries || final || FINAL.has(error.type)) return failed;
        // An inner pipeline goes on from its last try, and makes this check for each of its own tasks.
        if (
          outcome.run &&
          unit.task.run !== PIPELINE_TASK &&
          (await callLocally('mayHaveApplied', { id: outcome.run }))
        ) {
          const message = `${error.message}\nIt was not tried again, because it may have taken effect.`;
          return { ...failed, error: { ...error, message } };
        }
        this.notes.set(key, `try ${attempt} of ${retries + 1} failed: ${error.message}`);
        await sleep(Math.max(1, toMs(retryDelay))).catch(() => undefined);
        this.notes.delete(key);
        if (scope.consideredCancelled) return { ...failed, state: 'cancelled' };
      }
    }
  }

  /** Large inputs take turns, with a timer between them, or together they would outgrow one message to Temporal. */
  private async prepare({ task, each }: Unit, key: string): Promise<Prepared> {
    const ask = (alone: boolean): Promise<Prepared | null> =>
      callLocally('preparePipelineTask', { ...this.books.refTo(task, key), each, alone });
    const small = await ask(false);
    if (small) return small;
    const turn = this.largeStarts.then(() => sleep(1)).then(() => ask(true));
    this.largeStarts = turn.catch(() => undefined);
    return (await turn) as Prepared;
  }

  /** Work that succeeds while it is being stopped has succeeded. */
  private async withTimeout<Result>({ timeout }: PlannedTask, work: () => Promise<Result>): Promise<Result> {
    const outer = CancellationScope.current();
    if (outer.consideredCancelled) await outer.cancelRequested;
    if (timeout === undefined) return work();
    const scope = new CancellationScope({ cancellable: true, timeout: toMs(timeout) });
    return scope.run(work).catch((error: unknown) => {
      const timedOut = scope.consideredCancelled && !outer.consideredCancelled && isCancellation(error);
      throw timedOut ? failure('Timeout', `It was stopped at its timeout of ${timeout}.`) : error;
    });
  }

  private async start(
    task: PlannedTask,
    key: string,
    attempt: number,
    { input, label }: Prepared,
    outcome: Outcome,
  ): Promise<Held<unknown>> {
    const { run, books, environment } = this;
    if (task.registered) {
      const idempotencyKey = run.token('task', key).slice(0, 32);
      return call(
        'runRegisteredTask',
        { type: task.run, input, owner: books.owner, idempotencyKey, attempt, environment },
        `${key}: ${task.run}`,
      );
    }
    const { value } = input as { value: unknown };
    if (isSingleActivity(task.run))
      return { value: await callByName(task.run, value, `${key}: ${label}`, activityOptionsOf(task.run, run)) };
    const child = await startChild(task.run, {
      args: [value],
      workflowId: `${workflowInfo().workflowId.slice(0, 200)}/${key}-${run.token('task', key, attempt).slice(0, 8)}`,
      cancellationType: 'WAIT_CANCELLATION_COMPLETED',
      // If this run is terminated, its tasks still clean up.
      parentClosePolicy: 'REQUEST_CANCEL',
      staticSummary: shorten(`${key}: ${label}`),
      memo: { label },
    });
    outcome.run = child.workflowId;
    books.note(key, { ...outcome });
    return { value: await child.result() };
  }
}
