export { readRedshiftResults } from './results.js';
export { cancelRedshiftBatch, describeRedshiftBatch, stopRedshiftBatches, submitRedshiftBatch } from './statements.js';
export { findRedshiftStorage } from './warehouse.js';
export { readJsonPaths, writeCopyManifest, writeJsonPaths } from './copy-files.js';
export { checkUnloadFolder, publishUnload } from './unloaded-files.js';
