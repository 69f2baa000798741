// Files become items here: checked, then written to a table or staged for DynamoDB to read.
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { parseLocation } from '../../operations/location.js';
import type { Slice, SliceResult } from '../../operations/protocol.js';
import { readerOptionsOf } from '../../operations/records.js';
import {
  type PreparedItems,
  type Preview,
  previewItems,
  type TableKeys,
  type WireItem,
  withPreparedItems,
} from '../../records/index.js';
import { openStore } from '../../storage/open-store.js';
import type { KeyRange, SourcePlan } from '../../storage/source-plan.js';
import { keepRejects, type RejectsPolicy } from '../records/rejects.js';
import { filesOf, type RecordSource } from '../records/source-files.js';
import type { ActivityContext } from '../runtime/context.js';
import { writeItems, type WriteTarget } from './table-writer.js';

const PAGE_ITEMS = 2000;
const STAGED_OBJECT_TEXT = 64 * 2 ** 20;

export interface ItemSource {
  source: RecordSource;
  keys: TableKeys;
}

/** One of `parts` shares of a shard's items, by the hash of their keys. */
export interface ItemPart {
  range: KeyRange;
  part: number;
  parts: number;
}

async function withItems<Result>(
  { source, keys }: ItemSource,
  range: KeyRange,
  context: ActivityContext,
  work: (items: PreparedItems) => Promise<Result>,
): Promise<Result> {
  return withPreparedItems(await filesOf(source, range, context), readerOptionsOf(source), keys, context.signal, work);
}

async function* pagesOf(items: PreparedItems, { part, parts }: ItemPart, offset: number): AsyncIterable<WireItem[]> {
  while (offset < items.partSize(part, parts)) {
    const page = await items.read({ part, parts, offset, limit: PAGE_ITEMS });
    if (page.length === 0) throw new Error('The prepared items ended before their count.');
    offset += page.length;
    yield page;
  }
}

/** Checks every row of a shard. What it prepares stays in the worker's cache for the slices that follow. */
export function checkItems(
  { shared, shard, shardIndex }: Slice<ItemSource & { rejects: RejectsPolicy }, KeyRange>,
  context: ActivityContext,
): Promise<SliceResult<never, { shardIndex: number; items: number }>> {
  return withItems(shared, shard, context, async ({ counts, badRows }) => {
    await keepRejects(badRows, shared.rejects, shardIndex, context);
    return { counts: { ...counts, objects: shard.objectCount }, output: { shardIndex, items: counts.items } };
  });
}

export function loadItems(
  slice: Slice<ItemSource & { target: WriteTarget }, ItemPart, number>,
  context: ActivityContext,
): Promise<SliceResult<number>> {
  const { shared, shard, cursor: offset = 0 } = slice;
  return withItems(shared, shard.range, context, async (items) => {
    const { count, finished, restMs } = await writeItems(shared.target, pagesOf(items, shard, offset), slice, context);
    return { counts: { written: count }, cursor: finished ? undefined : offset + count, restMs };
  });
}

/** Stages one object of DynamoDB JSON. Its name and its end follow from the items alone, so a retry writes the same. */
export function stageItems(
  slice: Slice<ItemSource & { folder: string; connection?: string | undefined }, ItemPart, number>,
  context: ActivityContext,
): Promise<SliceResult<number>> {
  const { shared, shard, shardIndex, cursor: offset = 0 } = slice;
  return withItems(shared, shard.range, context, async (items) => {
    let [count, length] = [0, 0];
    async function* lines(): AsyncIterable<string> {
      for await (const page of pagesOf(items, shard, offset)) {
        const taken = page.filter(({ json }) => length < STAGED_OBJECT_TEXT && (length += json.length) > 0);
        count += taken.length;
        yield taken.map(({ json }) => `{"Item":${json}}\n`).join('');
        if (length >= STAGED_OBJECT_TEXT) return;
      }
    }
    const body = await pipeline(Readable.from(lines(), { highWaterMark: 1 }), createGzip({ level: 1 }), buffer);
    const object = parseLocation(`${shared.folder}part-${shardIndex}-${offset}.json.gz`);
    await (await openStore(object, { connection: shared.connection }, context)).write(object, body);
    const more = offset + count < items.partSize(shard.part, shard.parts);
    return { counts: { staged: count }, cursor: more ? offset + count : undefined };
  });
}

/** The first file's layout and first items, with estimates scaled to the whole source. */
export async function previewSource(
  { source, keys, plan }: ItemSource & { plan: SourcePlan },
  context: ActivityContext,
): Promise<Preview | undefined> {
  const files = plan.shards[0] ? await filesOf(source, plan.shards[0], context) : [];
  const file = files.find(({ size }) => size > 0);
  if (!file) return undefined;
  const preview = await previewItems(file, readerOptionsOf(source), keys, context.signal);
  const scaled = (estimate: number): number => Math.round((estimate * plan.bytes) / file.size);
  return {
    ...preview,
    estimatedRows: scaled(preview.estimatedRows),
    estimatedWriteUnits: scaled(preview.estimatedWriteUnits),
  };
}
