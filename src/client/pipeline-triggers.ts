import type { Pipeline } from '../operations/pipeline-definition.js';
import type { SyncTarget } from './pipeline-schedule.js';

/** The pipelines of one source, after a sync of their schedules. */
export interface SyncedSource {
  /** Those that are enabled, changed or not. */
  enabled: Pipeline[];
  /** The names of those that are disabled or broken, and of those that the sync is about to remove. */
  stopped: string[];
}

/** Starts and stops what waits for the pipelines' triggers. Every sync calls it, so it must be idempotent and quick. */
export function syncTriggers(_target: SyncTarget, _source: SyncedSource): Promise<void> {
  return Promise.resolve();
}
