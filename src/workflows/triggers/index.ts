import { activityWorkflow } from '../runtime/define.js';

export { drayageTrigger } from './batcher.js';
export { drayageTriggerListing, drayageTriggerQueue } from './feeds.js';

export const setUpTriggerQueue = activityWorkflow('setUpTriggerQueue');
