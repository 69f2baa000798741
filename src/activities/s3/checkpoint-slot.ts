import type { ActivityContext } from '../runtime/context.js';

const checkpoints = new WeakMap<ActivityContext, Record<string, unknown>>();

export interface CheckpointSlot<Value> {
  /** At first, what the last attempt left. */
  get(): Value | undefined;
  set(value: Value | undefined): void;
}

/** A named part of an activity's checkpoint, so that a transfer and its uploads can each keep their own. */
export function checkpointSlot<Value>(context: ActivityContext, name: string): CheckpointSlot<Value> {
  const slots = checkpoints.get(context) ?? { ...(context.lastCheckpoint as object | undefined) };
  checkpoints.set(context, slots);
  return {
    get: () => slots[name] as Value | undefined,
    set: (value) => context.checkpoint(Object.assign(slots, { [name]: value })),
  };
}
