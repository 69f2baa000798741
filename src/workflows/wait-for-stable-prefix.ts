import type { PrefixSnapshot } from '../activities/sensors/snapshot-prefix.js';
import type { Checked } from '../operations/catalogue.js';
import { toMs } from '../operations/duration.js';
import { call, PATIENT } from './runtime/call.js';
import { defineWorkflow } from './runtime/define.js';
import { definePoll } from './runtime/poll.js';
import { failUnlessSoft, sensorPace } from './runtime/sensor.js';
import { openStaging } from './runtime/staging.js';

type Input = Checked<'waitForStablePrefix'>;

interface Watch {
  input: Input;
  /** Where the keys are remembered, if deletions are forbidden. */
  folder?: string | undefined;
  snapshot?: PrefixSnapshot;
  changedAt: number;
}

function snapshotOf({ input, folder, snapshot: previous }: Omit<Watch, 'changedAt'>): Promise<PrefixSnapshot> {
  const { prefix, match, rawPrefix, bucketOwner, requesterPays, connection } = input;
  const source = { source: prefix, match, rawPrefix, bucketOwner, requesterPays, connection };
  const required = input.allowDelete ? [] : input.previousObjects;
  return call('snapshotPrefix', { source, folder, previous, required }, `List ${prefix}`, PATIENT);
}

const watchPrefix = definePoll<Watch>('stable-prefix', async (watch) => {
  const { minObjects, quietFor } = watch.input;
  const listedFrom = Date.now();
  const snapshot = await snapshotOf(watch);
  // A listing takes time. Quiet counts from the end of the one that saw a change to the start of a later one.
  const changedAt = snapshot.digest === watch.snapshot?.digest ? watch.changedAt : Date.now();
  const quietMs = Math.max(0, listedFrom - changedAt);
  const enough = snapshot.objectCount >= minObjects;
  const note = enough ? `quiet for ${Math.floor(quietMs / 1000)}s of ${quietFor}` : `needs ${minObjects}`;
  return {
    state: { ...watch, input: { ...watch.input, previousObjects: [] }, snapshot, changedAt },
    done: enough && quietMs >= toMs(quietFor),
    dueAt: enough ? changedAt + toMs(quietFor) : undefined,
    progress: { phase: `Watching ${watch.input.prefix}`, done: snapshot.objectCount, unit: 'objects', note },
  };
});

export const waitForStablePrefix = defineWorkflow('waitForStablePrefix', {
  async plan(input) {
    const { objectCount, bytes } = await snapshotOf({ input });
    const step = `Wait until ${input.prefix} has at least ${input.minObjects} objects and is quiet for ${input.quietFor}`;
    return { steps: [step], objectCount, bytes };
  },

  async run(input, run) {
    const folder = input.allowDelete ? undefined : await openStaging(run, input, input.prefix);
    const { state, timedOut } = await watchPrefix(run, { input, folder, changedAt: 0 }, sensorPace(input));
    const { objectCount = 0, bytes = 0 } = state.snapshot ?? {};
    if (timedOut) {
      const why =
        objectCount < input.minObjects
          ? `has ${objectCount} objects and needs ${input.minObjects}`
          : `was not quiet for ${input.quietFor}; it last changed by ${new Date(state.changedAt).toISOString()}`;
      failUnlessSoft(input, `${input.prefix} ${why}`);
    }
    return { objectCount, bytes, timedOut };
  },
});
