import type { ValueStore } from '../../client/pipeline-values.js';
import { ignoringFailure } from '../../operations/errors.js';
import type { Owner, PipelineResult, TaskReport, TaskState } from '../../operations/pipelines.js';
import { mapValues } from '../../pipelines/json.js';
import { decodeStates, type Ledger, type Outcome, outcomeKey, type RunRecord } from '../../pipelines/run-state.js';
import type { ActivityContext } from '../runtime/context.js';
import { valueStore } from './values.js';

const LARGEST_REPORT = 1_000_000;

/** A run's ledger, with its archives read. */
export class Outcomes {
  private constructor(
    private readonly store: ValueStore,
    /** Oldest first. */
    private readonly layers: Ledger['recent'][],
  ) {}

  static async read(store: ValueStore, { archives, recent }: Ledger): Promise<Outcomes> {
    const archived = await Promise.all(archives.map((stored) => store.read<Ledger['recent']>({ stored })));
    return new Outcomes(store, [...archived, recent]);
  }

  get(key: string): Outcome | undefined {
    return this.layers.findLast((layer) => Object.hasOwn(layer, key))?.[key];
  }

  all(): [string, Outcome][] {
    return [...new Map(this.layers.flatMap((layer) => Object.entries(layer)))];
  }

  /** A task's report with its whole result. That of a `forEach` lists its items' results, with null for a failure. */
  async resolved(name: string, state: TaskState): Promise<TaskReport> {
    const { items, item: _, ...report } = this.get(name) ?? { state };
    if (items === undefined) return this.store.resolveTask({ ...report, state });
    const result: unknown[] = [];
    for (let index = 0; index < items; index++) {
      const outcome = this.get(outcomeKey(name, index));
      result.push((outcome && (await this.store.resolveTask(outcome)).result) ?? null);
    }
    return { ...report, state, result };
  }
}

export async function holdResult(store: ValueStore, { result, ...report }: Outcome, owner: Owner): Promise<Outcome> {
  const held = await store.hold(result, owner);
  return 'stored' in held ? { ...report, ...held } : { ...report, result };
}

/** Every task's state and result, within what one payload can hold. */
export async function reportPipeline(
  { snapshot, ledger, owner, states }: RunRecord,
  context: ActivityContext,
): Promise<PipelineResult> {
  const store = await valueStore(context);
  const [{ pipeline }, outcomes] = await Promise.all([store.read(snapshot), Outcomes.read(store, ledger)]);
  const decoded = decodeStates(states);
  const tasks: PipelineResult['tasks'] = {};
  for (const [at, name] of Object.keys(pipeline.tasks).entries()) {
    const state = decoded[at] ?? 'pending';
    const { items, ...report } = { ...outcomes.get(name), state };
    const gathered =
      items === undefined
        ? undefined
        : await holdResult(store, await outcomes.resolved(name, state), owner).catch(ignoringFailure('ValueTooLarge'));
    tasks[name] = gathered ?? report;
  }
  // Results that are too large even to store must not fail a run that has done its work.
  const held = await store.hold(tasks, owner, LARGEST_REPORT).catch(ignoringFailure('ValueTooLarge'));
  if (held && 'value' in held) return { pipeline: pipeline.name, tasks };
  return { pipeline: pipeline.name, tasks: mapValues(tasks, ({ state }) => ({ state })), ...held };
}
