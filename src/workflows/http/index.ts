import { call, RETRY } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';

export const httpToObject = defineWorkflow('httpToObject', {
  plan: (input) => call('planHttpToObject', input, 'Check the request and the destination'),

  run(input, run, label) {
    run.phase(label);
    // The activity counts for itself, and only those attempts that get no further: any page may be told to wait.
    const retry = { ...RETRY, maximumAttempts: Infinity };
    return call('httpToObject', input, label, { taskQueue: run.deployment.heavyQueue, retry });
  },
});
