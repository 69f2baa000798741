import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { runManagedJob } from './managed-job.js';

export const runEmrServerlessJob = defineWorkflow('runEmrServerlessJob', {
  async plan(input) {
    await call('checkEmrApplication', input, `Check application ${input.application}`);
    return { steps: [`Run ${input.entryPoint ?? input.hiveScript} on application ${input.application}`] };
  },

  async run({ checkEvery, timeout, ...request }, run) {
    const { application, connection } = request;
    const job = { what: `the EMR Serverless job on ${application}`, owner: application, request, connection };
    const { id, executionSeconds } = await runManagedJob(run, 'EmrJob', { ...job, checkEvery, timeout });
    return { jobRunId: id, executionSeconds };
  },
});
