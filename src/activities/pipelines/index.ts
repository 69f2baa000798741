import type { Checked, Result } from '../../operations/catalogue.js';

export { findAlertsOfRefusedRun, sendPipelineAlert } from './alerts.js';
export { mayHaveApplied } from './earlier-run.js';
export { openPipeline, previewPipeline } from './open.js';
export { reportPipeline } from './report.js';
export { expandPipelineTask, preparePipelineTask } from './prepare.js';
export { listTaskTypes, runRegisteredTask } from './run-registered.js';
export { findSkippedFires } from './skipped-fires.js';
export { readPipelineValue, storePipelineValue } from './values.js';

export function noop(input: Checked<'noop'>): Result<'noop'> {
  return input;
}
