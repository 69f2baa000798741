import { call } from '../runtime/call.js';
import { activityWorkflow, defineWorkflow } from '../runtime/define.js';
import { runManagedJob } from './managed-job.js';

export const runGlueJob = defineWorkflow('runGlueJob', {
  async plan(input) {
    const { job, scriptText, scriptFolder } = input;
    const { definition } = await call('defineGlueJob', { input, dryRun: true }, `Check Glue job ${job}`);
    const upload = scriptText === undefined ? [] : [`Upload the script to ${scriptFolder}`];
    const define = { created: [`Create Glue job ${job}`], updated: [`Update Glue job ${job}`], unchanged: [] };
    return { steps: [...upload, ...define[definition], `Run Glue job ${job}`] };
  },

  async run(input, run) {
    const { job, connection, checkEvery, timeout, workerType, workers, executionClass, jobTimeout } = input;
    const { definition } = await call('defineGlueJob', { input, dryRun: false }, `Check Glue job ${job}`);
    const request = { arguments: input.arguments, workerType, workers, executionClass, jobTimeout };
    const { id, executionSeconds } = await runManagedJob(run, 'GlueJobRun', {
      what: `Glue job ${job}`,
      owner: job,
      request,
      connection,
      checkEvery,
      timeout,
    });
    return { jobRunId: id, definition, executionSeconds };
  },
});

export const createGlueWorkflow = activityWorkflow('createGlueWorkflow');

export const runGlueWorkflow = defineWorkflow('runGlueWorkflow', {
  async run({ workflow, properties, ...rest }, run) {
    const job = { ...rest, what: `Glue workflow ${workflow}`, owner: workflow, request: { properties } };
    const { id, actionsSucceeded } = await runManagedJob(run, 'GlueWorkflowRun', job);
    return { workflowRunId: id, actionsSucceeded };
  },
});
