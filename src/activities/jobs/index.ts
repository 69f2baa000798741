export { describeAthenaQuery, readAthenaRows, startAthenaQuery, stopAthenaQuery } from './athena.js';
export { checkEmrApplication, describeEmrJob, startEmrJob, stopEmrJob } from './emr-serverless.js';
export { defineGlueJob } from './glue-job-definition.js';
export { describeGlueJobRun, startGlueJobRun, stopGlueJobRun } from './glue-job-runs.js';
export { createGlueWorkflow } from './glue-workflow-definition.js';
export { describeGlueWorkflowRun, startGlueWorkflowRun, stopGlueWorkflowRun } from './glue-workflow-runs.js';
