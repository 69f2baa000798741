import { copyOutcome, deleteOutcome, FAILING_SLICES_KEPT } from '../../operations/s3-outcomes.js';
import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { fanOut } from '../runtime/fan-out.js';

const maxOutputs = FAILING_SLICES_KEPT;
const objects = { unit: 'objects', counted: 'seen' };

export const copyPrefix = defineWorkflow('copyPrefix', {
  async plan(input) {
    const { objectCount, bytes, warnings } = await call('planCopy', input, `List ${input.source}`);
    const skipping = input.skipExisting ? ', skipping those that are there' : '';
    return {
      steps: [`Copy ${objectCount} objects to ${input.destination}${skipping}`, ...warnings],
      objectCount,
      bytes,
    };
  },

  async run(input, run) {
    run.phase('Listing');
    const { shared, shards, objectCount: total, warnings } = await call('planCopy', input, `List ${input.source}`);
    const progress = { phase: 'Copying', total, ...objects };
    return copyOutcome(await fanOut(run, 'copySlice', { shared, shards, progress, maxOutputs }), warnings);
  },
});

export const deleteObjects = defineWorkflow('deleteObjects', {
  async plan(input) {
    const { objectCount, bytes, sample } = await call('planDelete', input, 'Count the objects');
    return { steps: [`Delete ${objectCount} objects`], objectCount, bytes, sample };
  },

  async run(input, run, label) {
    if (input.prefix === undefined) return call('deleteObjects', input, label);
    run.phase('Listing');
    const { shards, objectCount: total } = await call('planDelete', input, `List ${input.prefix}`);
    const progress = { phase: 'Deleting', total, ...objects };
    return deleteOutcome(await fanOut(run, 'deleteSlice', { shared: input, shards, progress, maxOutputs }));
  },
});
