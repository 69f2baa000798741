import type { Result } from '../operations/catalogue.js';
import { DrayageError } from '../operations/errors.js';
import type { PipelineResult } from '../operations/pipelines.js';
import type { Drayage } from './drayage.js';
import type { BackfillOptions } from './pipeline-fires.js';
import type { PipelineSummary } from './pipeline-list.js';
import type { RetryOptions } from './pipeline-retry.js';
import type { SyncTarget } from './pipeline-schedule.js';
import type { FileSourceOptions } from './pipeline-sources.js';
import type { SyncChange, SyncOptions } from './pipeline-sync.js';
import type { Run } from './run.js';

interface InEnvironment {
  environment?: string | undefined;
}

/** What `dray pipeline` does, as `drayage.pipelines`. Each method loads its own code, which most clients never need. */
export class Pipelines {
  constructor(private readonly drayage: Drayage) {}

  /** Makes the Temporal Schedules match pipeline files, or folders of them. */
  async sync(
    paths: string[],
    options: SyncOptions & Omit<FileSourceOptions, 'taskTypes'> & InEnvironment = {},
  ): Promise<SyncChange[]> {
    const [{ fileSources }, { syncSource }] = await Promise.all([
      import('./pipeline-sources.js'),
      import('./pipeline-sync.js'),
    ]);
    const changes: SyncChange[] = [];
    for (const source of await fileSources(paths, options))
      changes.push(...(await syncSource(this.target(options), source, options)));
    return changes;
  }

  async list(options: InEnvironment = {}): Promise<PipelineSummary[]> {
    return (await import('./pipeline-list.js')).listPipelines(this.target(options));
  }

  /** Runs a synced pipeline for its past fires, and returns their times. */
  async backfill(name: string, options: BackfillOptions & InEnvironment): Promise<Date[]> {
    return (await import('./pipeline-fires.js')).backfill(this.target(options), name, options);
  }

  /** Starts a run of the tasks that run `id` left failed or undone. */
  async retry(id: string, options?: RetryOptions): Promise<Run<Result<'runPipeline'>>> {
    return (await import('./pipeline-retry.js')).retryRun(this.drayage, id, options);
  }

  /** Waits for a run to succeed or fail, and returns every task's result in full, however large. */
  async results(id: string): Promise<PipelineResult> {
    const { ValueStore } = await import('./pipeline-values.js');
    const result = await this.drayage
      .getRun<PipelineResult>(id)
      .result()
      .catch((error: unknown) => {
        if (error instanceof DrayageError && error.type === 'PipelineFailed') return error.details as PipelineResult;
        throw error;
      });
    if (result?.tasks === undefined) throw new DrayageError('RunNotFound', `Run "${id}" is not a pipeline's.`);
    return new ValueStore(this.drayage.temporal, this.drayage.taskQueue).resolveRun(result);
  }

  target({ environment }: InEnvironment = {}): SyncTarget {
    return { temporal: this.drayage.temporal, taskQueue: this.drayage.taskQueue, environment };
  }
}
