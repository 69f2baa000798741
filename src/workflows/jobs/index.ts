export { runAthenaQuery } from './athena.js';
export { runEmrServerlessJob } from './emr-serverless.js';
export { createGlueWorkflow, runGlueJob, runGlueWorkflow } from './glue.js';
