import type { Result } from '../operations/catalogue.js';
import { DrayageError, ignoringFailure } from '../operations/errors.js';
import type { Drayage } from './drayage.js';
import type { Run } from './run.js';

export interface RetryOptions {
  /** A mended definition: a file, or the name of a synced pipeline. Default: the one that the run had. */
  file?: string | undefined;
  name?: string | undefined;
  /** Also run a task whose last try may have taken effect. */
  force?: boolean | undefined;
}

/**
 * Runs what a run left failed or undone, as `<id>-retry-1` and so on. It always goes on from the last retry, and joins
 * one that is open or has succeeded, so that asking twice does nothing twice.
 */
export async function retryRun(
  drayage: Drayage,
  id: string,
  options: RetryOptions = {},
): Promise<Run<Result<'runPipeline'>>> {
  const first = id.replace(/-retry-\d+$/, '');
  let last = await drayage.getRun(id).status();
  for (let number = Number(id.slice(first.length).replace('-retry-', '')) + 1; ; number++) {
    const nextId = `${first}-retry-${number}`;
    const next = await drayage.getRun(nextId).status().catch(ignoringFailure('RunNotFound'));
    // An id can be used again, and the retries of its earlier runs are not this one's.
    if (next && next.startedAt < last.startedAt) continue;
    if (next) {
      last = next;
    } else if (last.state !== 'running' && last.state !== 'completed') {
      const { file, name, force } = options;
      return drayage.start('runPipeline', { retryOf: last.id, file, name, force }, { id: nextId });
    } else if (last.id !== id) {
      return drayage.getRun(last.id);
    } else {
      const why = last.state === 'running' ? 'is still going' : 'succeeded';
      throw new DrayageError('InvalidInput', `Run "${id}" ${why}, so there is nothing to retry.`);
    }
  }
}
