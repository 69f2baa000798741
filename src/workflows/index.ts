// Temporal evaluates this bundle anew for every run, so it takes only types from the catalogue, and never loads zod.

export * from './dynamodb/index.js';
export * from './google/index.js';
export * from './http/index.js';
export * from './jobs/index.js';
export * from './mapping/index.js';
export * from './pipelines/index.js';
export * from './redshift/index.js';
export * from './s3/index.js';
export * from './triggers/index.js';
export { drayageDryRun } from './runtime/define.js';
export { drayageJanitor } from './runtime/janitor.js';
export { drayageLoop } from './runtime/loop.js';
export { type DrayageActivities, proxyDrayageActivities } from './runtime/proxy.js';
export { waitForStablePrefix } from './wait-for-stable-prefix.js';
