import { formatLocation, ownFolderBeside, parseLocation } from '../../operations/location.js';
import { endsRun, rootFailure, withRemark } from './failure.js';
import type { Run } from './run.js';

interface StagingChoice {
  staging?: string | undefined;
  connection?: string | undefined;
}

/** The run's own folder: under the input's `staging`, else the config's, else in the bucket of the URL `beside`. */
export function stagingFolder(run: Run, { staging }: StagingChoice, beside: string): string {
  const root = parseLocation(staging ?? run.deployment.staging ?? ownFolderBeside(beside));
  return formatLocation({ ...root, key: `${root.key}${run.id}/` });
}

/** The run's own folder, which is removed however the run ends. */
export async function openStaging(run: Run, choice: StagingChoice, beside: string): Promise<string> {
  const folder = stagingFolder(run, choice, beside);
  await run.janitor.watch(`staged objects in ${folder}`, 'removeStaging', { folder, connection: choice.connection });
  return folder;
}

/** A `catch` handler for steps that stage: a source's bucket is often one that the worker may only read. */
export function adviseOnStaging(error: unknown): never {
  const denied = endsRun(error) && rootFailure(error).type === 'AccessDenied';
  throw denied
    ? withRemark(error, 'This run has to stage objects. Set `staging` to a folder that it may write.')
    : error;
}
