export { runRedshiftSql } from './run-sql.js';
export { loadRedshift } from './load.js';
export { unloadRedshift } from './unload.js';
