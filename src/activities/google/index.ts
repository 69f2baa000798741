export { createBigQueryDataset, describeBigQueryTable, readBigQuerySchema } from './datasets.js';
export { describeBigQueryJob, readBigQueryCell, startBigQueryJob, stopBigQueryJob } from './jobs.js';
export { startBigQueryLoad } from './load-files.js';
