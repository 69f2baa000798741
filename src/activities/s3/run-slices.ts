import type { Slice, SliceResult } from '../../operations/protocol.js';
import { FAILING_SLICES_KEPT, type KeyFailure, type Tally } from '../../operations/s3-outcomes.js';
import type { KeyRange } from '../../storage/source-plan.js';
import type { ActivityContext } from '../runtime/context.js';
import { checkpointSlot } from './checkpoint-slot.js';

const SLICE_MS = 10_000;

/** A fan-out's work in one activity, a slice after the other, for users who call it from their own workflows. */
export async function runSlices<Shared, Cursor, Plan extends { shared: Shared; shards: KeyRange[] }>(
  makePlan: () => Promise<Plan>,
  work: (
    slice: Slice<Shared, KeyRange, Cursor>,
    context: ActivityContext,
  ) => Promise<SliceResult<Cursor, KeyFailure[]>>,
  context: ActivityContext,
): Promise<Tally & { plan: Plan }> {
  const slot = checkpointSlot<Tally & { plan: Plan; shardIndex: number; cursor?: Cursor | undefined }>(
    context,
    'slices',
  );
  const state = slot.get() ?? { plan: await makePlan(), shardIndex: 0, counts: {}, outputs: [] };
  const { plan, counts, outputs } = state;
  for (let shard; (shard = plan.shards[state.shardIndex]);) {
    slot.set(state);
    context.signal.throwIfAborted();
    const result = await work(
      { shared: plan.shared, shard, shardIndex: state.shardIndex, cursor: state.cursor, sliceMs: SLICE_MS },
      context,
    );
    for (const [name, count] of Object.entries(result.counts)) counts[name] = (counts[name] ?? 0) + count;
    if (result.output && outputs.length < FAILING_SLICES_KEPT) outputs.push(result.output);
    state.cursor = result.cursor;
    if (result.cursor === undefined) state.shardIndex++;
  }
  return state;
}
