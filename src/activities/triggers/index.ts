export { listTriggerFolder } from './list-folder.js';
export { readTriggerQueue } from './read-queue.js';
export { setUpTriggerQueue } from './set-up-queue.js';
export { startTriggeredRuns } from './start-runs.js';
