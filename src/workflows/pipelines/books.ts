import type { TaskRef } from '../../activities/pipelines/prepare.js';
import type { Owner, StoredValue, TaskState } from '../../operations/pipelines.js';
import {
  decodeStates,
  type Outcome,
  type PlannedTask,
  type RunPlan,
  type RunRecord,
  STATE_LETTERS,
  supersede,
  taskOfKey,
} from '../../pipelines/run-state.js';
import { callLocally } from './call-locally.js';

// In characters, which can be three bytes each.
const LARGEST_RESULT = 32_000;
const LARGEST_RECENT = 400_000;

/** The workflow's account of a run. It keeps recent outcomes, and references to the rest. */
export class Books {
  readonly states: TaskState[];
  /** By task, and then by key. */
  private readonly recent = new Map<string, Map<string, Outcome>>();
  private recentSize = 0;
  private archiving = false;

  constructor(
    readonly plan: RunPlan,
    private readonly opening: RunRecord,
  ) {
    this.states = decodeStates(opening.states);
    for (const [key, outcome] of Object.entries(opening.ledger.recent)) this.note(key, outcome);
  }

  get owner(): Owner {
    return this.opening.owner;
  }

  get record(): RunRecord {
    const states = this.states.map((state) => STATE_LETTERS[state]).join('');
    return { ...this.withOutcomesOf([...this.recent.keys()]), states };
  }

  /** What an activity needs to render a task. */
  refTo({ name, reads = [] }: PlannedTask, ownKey?: string): TaskRef {
    const read = reads.map((at): TaskRef['reads'][number] => [
      this.plan.tasks[at]?.name ?? '',
      this.states[at] ?? 'pending',
    ]);
    const ref = this.withOutcomesOf([...read.map(([other]) => other), ...(ownKey ? [] : [name])]);
    const own = ownKey && this.recent.get(name)?.get(ownKey);
    if (own) ref.ledger.recent[ownKey] = own;
    return { ...ref, name, reads: read };
  }

  note(key: string, outcome: Outcome): void {
    const task = taskOfKey(key);
    const outcomes = this.recent.get(task) ?? new Map<string, Outcome>();
    this.recent.set(task, outcomes.set(key, supersede(outcomes.get(key), outcome)));
    this.recentSize += key.length + JSON.stringify(outcome).length;
  }

  /** Notes how a task or an item ended, and moves what is large out of the workflow. */
  async close(key: string, outcome: Outcome): Promise<void> {
    const { result, ...rest } = outcome;
    const isLarge = (JSON.stringify(result)?.length ?? 0) > LARGEST_RESULT;
    this.note(key, isLarge ? { ...rest, stored: await this.store(result) } : outcome);
    if (this.recentSize > LARGEST_RECENT) await this.archive();
  }

  private async archive(): Promise<void> {
    if (this.archiving) return;
    [this.archiving, this.recentSize] = [true, 0];
    const { recent } = this.record.ledger;
    this.opening.ledger.archives.push(await this.store(recent));
    for (const [key, outcome] of Object.entries(recent)) {
      const outcomes = this.recent.get(taskOfKey(key));
      // A later try may have replaced it meanwhile.
      if (outcomes?.get(key) === outcome) outcomes.delete(key);
    }
    this.archiving = false;
  }

  store(value: unknown): Promise<StoredValue> {
    return callLocally('storePipelineValue', { value, owner: this.opening.owner });
  }

  private withOutcomesOf(tasks: string[]): Omit<RunRecord, 'states'> {
    const { snapshot, owner, ledger } = this.opening;
    const recent = Object.fromEntries(tasks.flatMap((task) => [...(this.recent.get(task) ?? [])]));
    return { snapshot, owner, ledger: { archives: ledger.archives, recent } };
  }
}
