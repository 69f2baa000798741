export { readRedshiftResults } from './results.js';
export { cancelRedshiftBatch, describeRedshiftBatch, stopRedshiftBatches, submitRedshiftBatch } from './statements.js';
export { findRedshiftStorage } from './warehouse.js';
