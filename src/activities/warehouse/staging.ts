import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { DrayageError } from '../../operations/errors.js';
import { parseLocation } from '../../operations/location.js';
import type { Slice, SliceResult } from '../../operations/protocol.js';
import { inspectFile } from '../../records/index.js';
import { matchFields } from '../../records/warehouse/match.js';
import { type PartLayout, writeParts } from '../../records/warehouse/parts.js';
import { openStore } from '../../storage/open-store.js';
import type { KeyRange } from '../../storage/source-plan.js';
import { collectRejects } from '../records/collect-rejects.js';
import type { RejectsPolicy } from '../records/rejects.js';
import { filesOf, type RecordSource } from '../records/source-files.js';
import type { ActivityContext } from '../runtime/context.js';
import type { Folder } from './objects.js';

// More rows than a shard can have. With 200 shards, the highest number stays far below 2^53.
const ORDERS_PER_SHARD = 2 ** 40;

/** The parts of one shard: `count` objects, each named `prefix` and its number from 0. */
export interface PartSeries {
  prefix: string;
  count: number;
}

/** Reads the head of the first file, and refuses fields that do not suit `columns`. Gives the fields that it saw. */
export async function checkWarehouseSource(
  input: { source: RecordSource; shard: KeyRange; columns?: string[] | undefined; ignoreUnknown: boolean },
  context: ActivityContext,
): Promise<string[]> {
  const { source, shard, columns, ignoreUnknown } = input;
  const file = (await filesOf(source, shard, context)).find(({ size }) => size > 0);
  if (!file) return [];
  const { layout } = await inspectFile(file, source, undefined, context.signal);
  const mapped = source.mapping?.map((rule) => rule.target_field ?? rule.source_field);
  const fields = (mapped ?? layout.columns).filter(Boolean);
  if (columns) matchFields(fields, columns, ignoreUnknown);
  return fields;
}

/** Counts `rows`, `rejected` and `objects`, and `filled N` for each column that the source fills. */
export async function stageWarehouseRows(
  slice: Slice<{ source: RecordSource; layout: PartLayout; staging: Folder; rejects: RejectsPolicy }, KeyRange>,
  context: ActivityContext,
): Promise<SliceResult<never, PartSeries>> {
  const { shared, shard, shardIndex } = slice;
  const { source, layout, staging, rejects } = shared;
  // An attempt that has timed out can still be writing, and may cut its parts elsewhere.
  const series = { prefix: `${staging.folder}parts/${shardIndex}-${randomUUID().slice(0, 8)}/`, count: 0 };
  const store = await openStore(parseLocation(series.prefix), staging, context);
  const files = await filesOf(source, shard, context);
  const filledColumns = new Set<number>();
  let staged = 0;
  const rejected = await collectRejects(rejects, shardIndex, context, (addRejects) => {
    const ordered = { ...layout, firstOrder: shardIndex * ORDERS_PER_SHARD };
    return writeParts(files, source, ordered, context.signal, async ({ path, rows, filled, badRows }) => {
      await addRejects(badRows);
      if (rows === 0) return;
      if (filled.length === 0) throw new DrayageError('UnknownColumn', 'The rows of the source have no fields.');
      await store.write(
        parseLocation(series.prefix + series.count++),
        createReadStream(path, { highWaterMark: 2 ** 20 }),
      );
      staged += rows;
      for (const index of filled) filledColumns.add(index);
    });
  });
  const filled = Object.fromEntries([...filledColumns].map((index) => [`filled ${index}`, 1]));
  return { counts: { ...filled, rows: staged, rejected, objects: files.length }, output: series };
}
