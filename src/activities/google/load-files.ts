import { DrayageError } from '../../operations/errors.js';
import type { SourceSpec } from '../../operations/fields.js';
import { formatLocation, parseLocation } from '../../operations/location.js';
import { formatOfName } from '../../records/index.js';
import { openStore } from '../../storage/open-store.js';
import type { KeyRange } from '../../storage/source-plan.js';
import { shardObjects } from '../records/source-files.js';
import type { ActivityContext } from '../runtime/context.js';
import type { Folder } from '../warehouse/objects.js';
import type { PartSeries } from '../warehouse/staging.js';
import { findJob, type JobConfiguration, type JobHandle, startBigQueryJob } from './jobs.js';

/** What a load job reads: staged parts, or the source's own objects. */
export type LoadFiles =
  { parts: PartSeries[]; staging: Folder } | { source: SourceSpec; shards: KeyRange[]; except?: string | undefined };

async function urisOf(files: LoadFiles, context: ActivityContext): Promise<string[]> {
  if ('parts' in files) {
    if (files.parts.length > 0) return files.parts.map(({ prefix }) => `${prefix}*`);
    // A job needs a file, even to load no rows.
    const empty = parseLocation(`${files.staging.folder}empty`);
    await (await openStore(empty, files.staging, context)).write(empty, Buffer.alloc(0));
    return [formatLocation(empty)];
  }
  const uris: string[] = [];
  for (const shard of files.shards)
    uris.push(...(await shardObjects(files.source, shard, context)).map(formatLocation));
  const starred = uris.find((uri) => uri.includes('*'));
  if (starred) throw new DrayageError('InvalidInput', `BigQuery would take the * in ${starred} for a wildcard.`);
  return uris.filter((uri) => uri !== files.except);
}

/** The options that follow from the name of the first file. */
function formatOptions(uri: string): JobConfiguration['load'] {
  const { format } = formatOfName(uri);
  if (format === 'parquet') return { sourceFormat: 'PARQUET' };
  if (format === 'json' || format === 'jsonl') return { sourceFormat: 'NEWLINE_DELIMITED_JSON' };
  return { sourceFormat: 'CSV', ...(format === 'tsv' && { fieldDelimiter: '\t' }) };
}

/** The list of files is made here, so that it stays out of the run's history. */
export async function startBigQueryLoad(
  input: { handle: JobHandle; configuration: JobConfiguration; files: LoadFiles; csvHasHeader: boolean },
  context: ActivityContext,
): Promise<JobHandle> {
  const { handle, configuration, files, csvHasHeader } = input;
  // The source may have changed since an earlier attempt, whose job is the one that counts.
  if (await findJob(handle, context)) return handle;
  const sourceUris = await urisOf(files, context);
  const load = { ...formatOptions(sourceUris[0] ?? ''), ...configuration.load, sourceUris };
  if (load.sourceFormat === 'CSV' && csvHasHeader) load.skipLeadingRows ??= 1;
  if (load.sourceFormat === 'PARQUET') load.parquetOptions = { enableListInference: true };
  return startBigQueryJob({ handle, configuration: { ...configuration, load } }, context);
}
