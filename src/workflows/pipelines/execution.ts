import { CancellationScope, condition } from '@temporalio/workflow';
import { decodeStates, type Held, type Outcome, outcomeKey, type PlannedTask } from '../../pipelines/run-state.js';
import { TaskGraph } from '../../pipelines/task-graph.js';
import type { Books } from './books.js';
import { callLocally } from './call-locally.js';
import { HistoryGauge } from './history-gauge.js';
import { errorOf, type UnitRunner } from './run-task.js';

/** A `forEach` task that is under way. */
export interface Loop {
  at: number;
  task: PlannedTask;
  list: Held<unknown[]>;
  count: number;
  /** The items that have yet to start, last first. */
  waiting: number[];
  open: number;
  failed: number;
  cancelled?: boolean;
  error?: Outcome['error'];
}

/** Starts each task when its turn comes, within the pipeline's concurrency. */
export class Execution {
  readonly loops = new Map<number, Loop>();
  private readonly graph: TaskGraph;
  private readonly gauge = new HistoryGauge();
  private active = 0;
  private changed = false;

  constructor(
    private readonly books: Books,
    private readonly runner: UnitRunner,
    private readonly onEnd: (task: PlannedTask, outcome: Outcome) => void,
  ) {
    this.graph = new TaskGraph(books.plan.tasks, books.states);
  }

  /** Resolves once nothing is in flight: with false if there is more to do, in a new history. */
  async drive(): Promise<boolean> {
    const scope = CancellationScope.current();
    let begun = false;
    for (; ; begun = true) {
      const hasWork = this.graph.ready.length > 0 || [...this.loops.values()].some(({ waiting }) => waiting.length > 0);
      if (this.active === 0 && (scope.consideredCancelled || !hasWork)) return true;
      if (this.active === 0 && begun && this.gauge.isLong) return false;
      const holdMs = scope.consideredCancelled ? Infinity : begun ? this.gauge.holdMs() : 0;
      while (holdMs === 0 && this.active < this.books.plan.concurrency && this.startNext());
      this.changed = false;
      await CancellationScope.nonCancellable(async () => {
        if (holdMs > 0 && holdMs < Infinity) await condition(() => this.active === 0, holdMs);
        else await condition(() => this.changed);
      });
    }
  }

  /** Tasks go before items, so that a long list cannot keep another branch waiting. */
  private startNext(): boolean {
    const at = this.graph.ready.shift();
    const task = at === undefined ? undefined : this.books.plan.tasks[at];
    if (at !== undefined && task) {
      this.books.states[at] = 'running';
      return this.launch(task.forEach ? this.expand(at, task) : this.runTask(at, task));
    }
    const [loop] = [...this.loops.values()].filter(({ waiting }) => waiting.length > 0).sort((a, b) => a.open - b.open);
    const index = loop?.waiting.pop();
    return loop !== undefined && index !== undefined && this.launch(this.runItem(loop, index));
  }

  private launch(work: Promise<void>): true {
    this.active++;
    void work.then(() => {
      this.active--;
      this.changed = true;
    });
    return true;
  }

  private async runTask(at: number, task: PlannedTask): Promise<void> {
    await this.end(at, task, await this.runner.runToEnd({ task }));
  }

  private async expand(at: number, task: PlannedTask): Promise<void> {
    let expanded;
    try {
      expanded = await callLocally('expandPipelineTask', this.books.refTo(task));
    } catch (error) {
      return this.end(at, task, { state: 'failed', error: errorOf(error) });
    }
    const states = decodeStates(expanded.states);
    const waiting = states
      .flatMap((state, index) => (state === 'succeeded' || state === 'failed' ? [] : index))
      .reverse();
    const failed = states.filter((state) => state === 'failed').length;
    const loop = {
      at,
      task,
      list: expanded.list,
      count: states.length,
      waiting,
      open: 0,
      failed,
      error: expanded.error,
    };
    this.loops.set(at, loop);
    await this.endIfDone(loop);
  }

  private async runItem(loop: Loop, index: number): Promise<void> {
    loop.open++;
    const outcome = await this.runner.runToEnd({ task: loop.task, each: { list: loop.list, index } });
    await this.books.close(outcomeKey(loop.task.name, index), outcome);
    if (outcome.state === 'failed') loop.failed++;
    loop.cancelled ||= outcome.state === 'cancelled';
    loop.error ??= outcome.error && { ...outcome.error, message: `Item ${index}: ${outcome.error.message}` };
    loop.open--;
    await this.endIfDone(loop);
  }

  private async endIfDone({ at, task, count, waiting, open, failed, cancelled, error }: Loop): Promise<void> {
    if (open > 0 || waiting.length > 0 || cancelled) return;
    this.loops.delete(at);
    if (!error) return this.end(at, task, { state: 'succeeded', items: count });
    const message = `${failed} of ${count} items failed. ${error.message}`;
    await this.end(at, task, { state: 'failed', items: count, error: { ...error, message } });
  }

  private async end(at: number, task: PlannedTask, outcome: Outcome): Promise<void> {
    await this.books.close(task.name, outcome);
    if (outcome.state === 'cancelled') this.books.states[at] = 'cancelled';
    else this.graph.end(at, outcome.state);
    this.onEnd(task, outcome);
  }
}
