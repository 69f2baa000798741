import type { Owner, TaskReport, TaskState } from '../operations/pipelines.js';
import { type Ledger, type Outcome, outcomeKey, supersede } from '../pipelines/run-state.js';
import type { ValueStore } from './pipeline-values.js';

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
    const entries = this.layers.flatMap((layer) => (Object.hasOwn(layer, key) ? (layer[key] ?? []) : []));
    return entries.reduce<Outcome | undefined>(supersede, undefined);
  }

  all(): [string, Outcome][] {
    const keys = new Set(this.layers.flatMap((layer) => Object.keys(layer)));
    return [...keys].map((key) => [key, this.get(key) as Outcome]);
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
