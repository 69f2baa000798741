import { activityWorkflow } from '../runtime/define.js';
import { callLocally } from './call-locally.js';

export { runPipeline } from './run-pipeline.js';
export { drayageStoredValue } from './stored-value.js';

export const noop = activityWorkflow('noop');

/** Tells `dray pipeline check` which task types the workers have. */
export function drayageTaskTypes(): Promise<string[]> {
  return callLocally('listTaskTypes', undefined);
}
