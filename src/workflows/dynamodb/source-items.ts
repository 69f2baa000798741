// The steps by which every load turns files into checked items.
import type { ItemPart, ItemSource } from '../../activities/dynamodb/source-items.js';
import type { RecordSource } from '../../activities/records/source-files.js';
import type { LoadSource } from '../../operations/dynamodb-load.js';
import { describeSource } from '../../operations/location.js';
import type { SourcePlan } from '../../storage/source-plan.js';
import { call } from '../runtime/call.js';
import { failure } from '../runtime/failure.js';
import { fanOut } from '../runtime/fan-out.js';
import { rejectsPolicy, settleRejects } from '../runtime/rejects.js';
import type { Run } from '../runtime/run.js';
import { adviseOnStaging, openStaging, stagingFolder } from '../runtime/staging.js';

const ITEMS_PER_PART = 5000;
const MOST_PARTS = 8;

export interface CheckedItems {
  parts: ItemPart[];
  items: number;
  /** Fields of the result. */
  rows: { duplicates: number; rejected: number; rejects?: string };
}

export const firstUrl = ({ source }: Pick<LoadSource, 'source'>): string => [source].flat()[0] ?? '';

/** The source with the connection that reads it. `connection` is an AWS one, which cannot read Cloud Storage. */
export function sourceOf(input: LoadSource): RecordSource {
  const fallback = firstUrl(input).startsWith('s3://') ? input.connection : undefined;
  return { ...input, connection: input.sourceConnection ?? fallback };
}

export function listSource(input: LoadSource): Promise<SourcePlan> {
  return call('planRecords', { source: sourceOf(input) }, `List ${describeSource(input.source)}`);
}

/** Reads the whole source before anything is written. */
export async function checkItems(run: Run, from: ItemSource, plan: SourcePlan): Promise<CheckedItems> {
  const rejects = rejectsPolicy(run, from.source);
  const { counts, outputs } = await fanOut(run, 'checkItems', {
    shared: { ...from, rejects },
    shards: plan.shards,
    progress: { phase: 'Checking every row', counted: 'objects', total: plan.objectCount, unit: 'files' },
  });
  // Only a source of few shards needs cutting further to keep several workers busy.
  const mostParts = Math.ceil((MOST_PARTS * 2) / Math.max(2, plan.shards.length));
  const parts = plan.shards.flatMap((range, index) => {
    const items = outputs.find(({ shardIndex }) => shardIndex === index)?.items ?? 0;
    const length = Math.min(mostParts, Math.ceil(items / ITEMS_PER_PART));
    return Array.from({ length }, (_, part) => ({ range, part, parts: length }));
  });
  const rows = { duplicates: counts.duplicates ?? 0, ...settleRejects(rejects, counts.rejected) };
  return { parts, items: counts.items ?? 0, rows };
}

type Staged = LoadSource & { staging?: string | undefined };

export function refuseStagingOutsideS3(run: Run, input: Staged): void {
  if (stagingFolder(run, input, firstUrl(input)).startsWith('s3://')) return;
  throw failure('InvalidInput', 'DynamoDB reads only from S3, so `staging` must be an s3:// folder for this source.');
}

/** Stages checked items as gzipped DynamoDB JSON, and returns their folder. */
export async function stageItems(run: Run, input: Staged, from: ItemSource, checked: CheckedItems): Promise<string> {
  const folder = await openStaging(run, input, firstUrl(input));
  await fanOut(run, 'stageItems', {
    shared: { ...from, folder, connection: input.connection },
    shards: checked.parts,
    progress: { phase: 'Staging items', counted: 'staged', total: checked.items, unit: 'items' },
  }).catch(adviseOnStaging);
  return folder;
}

/** What a dry run shows of the source. */
export async function previewSource(run: Run, from: ItemSource, plan: SourcePlan): Promise<object> {
  const input = { ...from, plan: { ...plan, shards: plan.shards.slice(0, 1) } };
  const preview = await call('previewSource', input, 'Read the first rows', { taskQueue: run.deployment.heavyQueue });
  return { objectCount: plan.objectCount, bytes: plan.bytes, ...preview };
}
