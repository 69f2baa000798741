// Decides whether ImportTable can read a source as it is.
import { isDeepStrictEqual } from 'node:util';
import pMap from 'p-map';
import { formatLocation, type Location, OWN_FOLDER, parseLocation } from '../../operations/location.js';
import type { Slice, SliceResult } from '../../operations/protocol.js';
import { readerOptionsOf } from '../../operations/records.js';
import { inspectFile, type NativeImport } from '../../records/index.js';
import { openStore } from '../../storage/open-store.js';
import { type KeyRange, sourceChanged, type SourcePlan } from '../../storage/source-plan.js';
import { filesOf, planRecords, type RecordSource, shardObjects } from '../records/source-files.js';
import type { ActivityContext } from '../runtime/context.js';
import type { ItemSource } from './source-items.js';

const AT_ONCE = 16;

export interface ImportSourcePlan extends SourcePlan {
  /** A URL that, as a plain prefix, takes exactly the source's objects. Absent if there is none. */
  exactPrefix?: string | undefined;
}

export type Readability = { native: NativeImport; reason?: undefined } | { native?: undefined; reason: string };

function commonStart(left: string, right: string): string {
  let length = 0;
  while (length < left.length && left[length] === right[length]) length++;
  return left.slice(0, length).replace(/[\uD800-\uDBFF]$/, '');
}

async function holdsNoMore(
  prefix: Location,
  objectCount: number,
  source: RecordSource,
  context: ActivityContext,
): Promise<boolean> {
  let seen = 0;
  for await (const page of (await openStore(prefix, source, context)).list(prefix)) {
    // ImportTable passes over an empty folder marker.
    seen += page.filter(({ key, size }) => size > 0 || !key.endsWith('/')).length;
    if (seen > objectCount) return false;
  }
  return true;
}

/** With `expected`, it fails if the plan is no longer that one. */
export async function planImportSource(
  { source, expected }: { source: RecordSource; expected?: Pick<ImportSourcePlan, 'digest' | 'exactPrefix'> },
  context: ActivityContext,
): Promise<ImportSourcePlan> {
  let shared: string | undefined;
  const plan: ImportSourcePlan = await planRecords({ source }, context, (object) => {
    const url = formatLocation(object);
    shared = commonStart(shared ?? url, url);
  });
  if (shared && /^s3:\/\/[^/]+\/./s.test(shared)) {
    const prefix = parseLocation(shared);
    // Other runs stage their objects there at any time.
    const takesOurFolder = OWN_FOLDER.startsWith(prefix.key);
    if (!takesOurFolder && (await holdsNoMore(prefix, plan.objectCount, source, context))) plan.exactPrefix = shared;
  }
  if (!expected) return plan;
  if (plan.digest !== expected.digest || !plan.exactPrefix) throw sourceChanged(expected.exactPrefix ?? 'The source');
  return { ...plan, shards: [] };
}

/** Reads the head of each file, which also finds a missing key column. Empty files have no say. */
export async function inspectHeads(
  { shared: { source, keys }, shard }: Slice<ItemSource, KeyRange>,
  context: ActivityContext,
): Promise<SliceResult<never, Readability>> {
  const files = (await filesOf(source, shard, context)).filter(({ size }) => size > 0);
  const verdicts = await pMap(
    files,
    async (file): Promise<Readability> => {
      const { native, stagingReason } = await inspectFile(file, readerOptionsOf(source), keys, context.signal);
      return native ? { native } : { reason: `${file.url}: ${stagingReason}` };
    },
    { concurrency: AT_ONCE },
  );
  const [first] = verdicts;
  const alike = verdicts.every((verdict) => isDeepStrictEqual(verdict, first));
  const output =
    verdicts.find(({ reason }) => reason) ?? (alike ? first : { reason: 'the files are not all laid out alike' });
  return { counts: { objects: shard.objectCount }, output };
}

/** Copies a shard's objects, inside S3, into a folder that holds nothing else. */
export async function stageCopies(
  slice: Slice<{ source: RecordSource; folder: string }, KeyRange>,
  context: ActivityContext,
): Promise<SliceResult> {
  const {
    shared: { source, folder },
    shard,
    shardIndex,
  } = slice;
  const store = await openStore(parseLocation(folder), { connection: source.connection }, context);
  await pMap(
    await shardObjects(source, shard, context),
    (object, index) => store.copy(object, parseLocation(`${folder}copy-${shardIndex}-${index}`)),
    { concurrency: AT_ONCE },
  );
  return { counts: { objects: shard.objectCount } };
}
