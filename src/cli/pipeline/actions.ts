export { graph } from './graph.js';
export { initTables } from './init-tables.js';
export { backfill, list, results, retry } from './operate.js';
export { check, sync } from './sync.js';
