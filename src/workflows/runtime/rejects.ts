import type { RejectsPolicy } from '../../activities/records/rejects.js';
import { formatLocation, ownFolderBeside, parseLocation } from '../../operations/location.js';
import { failure } from './failure.js';
import type { Run } from './run.js';

interface RejectsChoice {
  source: string | string[];
  rejects?: string | undefined;
  maxBadRows?: number | undefined;
  connection?: string | undefined;
}

/** Rejects get a folder of this run's own, apart from its staging, as they are to stay. */
export function rejectsPolicy(run: Run, { source, rejects, maxBadRows = 0, connection }: RejectsChoice): RejectsPolicy {
  const root = parseLocation(rejects ?? `${ownFolderBeside([source].flat()[0] ?? '')}rejects/`);
  return { folder: formatLocation({ ...root, key: `${root.key}${run.id}/` }), maxBadRows, connection };
}

/** Holds the sum over all shards to the limit, and gives the fields of a result. */
export function settleRejects(
  { folder, maxBadRows }: RejectsPolicy,
  rejected = 0,
): { rejected: number; rejects?: string } {
  if (rejected <= maxBadRows) return rejected > 0 ? { rejected, rejects: folder } : { rejected };
  const problem = `The source has ${rejected} bad rows and maxBadRows is ${maxBadRows}, so nothing was written.`;
  throw failure('BadRows', `${problem} Each is in ${folder}, with its file, line and reason.`);
}
