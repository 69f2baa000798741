import { Context } from '@temporalio/activity';
import { describeIfKnown, isOpen } from '../../client/history.js';
import { holdResult, Outcomes } from '../../client/pipeline-outcomes.js';
import { readRecord } from '../../client/pipeline-record.js';
import type { ValueStore } from '../../client/pipeline-values.js';
import { DrayageError } from '../../operations/errors.js';
import type { Owner } from '../../operations/pipelines.js';
import { MAY_HAVE_APPLIED_MEMO } from '../../operations/protocol.js';
import { type Ledger, type Outcome, PIPELINE_TASK, type Snapshot, taskOfKey } from '../../pipelines/run-state.js';

export interface EarlierRun extends Snapshot {
  outcomes: Outcomes;
}

/** Nothing, if it failed before any task ran. */
export async function readEarlierRun(id: string, store: ValueStore): Promise<EarlierRun | undefined> {
  const { record, open } = await readRecord(Context.current().client, id);
  if (open) throw new DrayageError('InvalidInput', `Run "${id}" is still going, so it cannot be retried yet.`);
  return record && { ...(await store.read(record.snapshot)), outcomes: await Outcomes.read(store, record.ledger) };
}

/** Whether a run that did not succeed may have done its work all the same, as when a commit beats a cancel. */
export async function mayHaveApplied({ id }: { id: string }): Promise<boolean> {
  const described = await describeIfKnown(Context.current().client, id);
  return (
    !described ||
    !['FAILED', 'CANCELLED'].includes(described.status.name) ||
    described.memo?.[MAY_HAVE_APPLIED_MEMO] === true
  );
}

/** A task's own run can end after the pipeline's, which then never heard how. */
async function settle(key: string, outcome: Outcome, force: boolean): Promise<Outcome | undefined> {
  const { run: id, error, item } = outcome;
  if (outcome.state === 'succeeded' || id === undefined) return outcome.state === 'succeeded' ? outcome : undefined;
  const { client } = Context.current();
  const described = await describeIfKnown(client, id);
  if (described && isOpen(described))
    throw new DrayageError('InvalidInput', `Task ${key} is still going, as run "${id}". Wait for it.`);
  if (described?.status.name === 'COMPLETED')
    return { state: 'succeeded', result: await client.workflow.getHandle(id).result(), run: id, item };
  if (force || !(await mayHaveApplied({ id }))) return undefined;
  const advice = 'Look at what it did; to run it again all the same, retry with --force.';
  throw new DrayageError(
    'MayHaveApplied',
    `Task ${key} may have taken effect (run "${id}"). ${advice} ${error?.message ?? ''}`.trim(),
  );
}

/** What a retry begins with: the results that it reuses, stored anew, and the inner runs that it goes on from. */
export async function carryOver(
  earlier: EarlierRun,
  now: Snapshot,
  store: ValueStore,
  owner: Owner,
): Promise<Map<string, Outcome>> {
  const kept = new Map<string, Outcome>();
  for (const [key, outcome] of earlier.outcomes.all()) {
    const task = Object.hasOwn(now.pipeline.tasks, taskOfKey(key)) ? now.pipeline.tasks[taskOfKey(key)] : undefined;
    if (!task) continue;
    if (task.run === PIPELINE_TASK && outcome.run && outcome.state !== 'succeeded') {
      kept.set(key, { state: 'pending', run: outcome.run, item: outcome.item });
      continue;
    }
    const done = await settle(key, outcome, now.force === true);
    if (done) kept.set(key, await holdResult(store, await store.resolveTask(done), owner));
  }
  return kept;
}

export async function toLedger(outcomes: Map<string, Outcome>, store: ValueStore, owner: Owner): Promise<Ledger> {
  const held = await store.hold(Object.fromEntries(outcomes), owner);
  return 'stored' in held ? { archives: [held.stored], recent: {} } : { archives: [], recent: held.value };
}
