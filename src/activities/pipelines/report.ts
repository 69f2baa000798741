import { holdResult, Outcomes } from '../../client/pipeline-outcomes.js';
import { ignoringFailure } from '../../operations/errors.js';
import type { PipelineResult } from '../../operations/pipelines.js';
import { mapValues } from '../../pipelines/json.js';
import { decodeStates, type RunRecord } from '../../pipelines/run-state.js';
import type { ActivityContext } from '../runtime/context.js';
import { valueStore } from './values.js';

const LARGEST_REPORT = 1_000_000;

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
