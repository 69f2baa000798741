import { createReadStream } from 'node:fs';
import type { Checked } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import { formatLocation, parseLocation } from '../../operations/location.js';
import type { Slice, SliceResult } from '../../operations/protocol.js';
import { createItemWriter } from '../../records/index.js';
import { listSource } from '../../storage/listing.js';
import { openStore } from '../../storage/open-store.js';
import type { StoreAccess } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';
import { openWire, type RawItem, segmentOf } from './wire.js';

const PAGES_PER_FILE = 32;
const UNITS_PER_PAGE = 256;
const EXPORTED_FILE = /^export-[0-9a-f]{20}-[^/]+$/;

export interface ScanExport extends Pick<
  Checked<'exportTable'>,
  'table' | 'connection' | 'filter' | 'compression' | 'replace'
> {
  format: 'dynamodb-json' | 'jsonl' | 'parquet';
  segments: number;
  folder: string;
  /** How the names of this run's files start. */
  stem: string;
  access: StoreAccess;
}

interface Cursor {
  after: RawItem;
  file: number;
}

/** Other data in the folder would load back together with the export. */
export async function checkExportFolder(
  { folder, access, replace }: ScanExport,
  context: ActivityContext,
): Promise<void> {
  const { key: folderKey } = parseLocation(folder);
  for await (const page of listSource({ ...access, source: folder, take: 'data' }, context)) {
    for (const object of page) {
      const exported = EXPORTED_FILE.test(object.key.slice(folderKey.length));
      if (exported && replace) continue;
      const advice = exported
        ? 'Set `replace`, or choose an empty folder.'
        : 'It is no export, so choose an empty folder.';
      throw new DrayageError('DestinationExists', `The destination already holds ${formatLocation(object)}. ${advice}`);
    }
  }
}

/** Scans on into one file. It ends after a number of pages, not a time, so that a retry writes the same file. */
export async function exportSegment(
  { shared, shard, cursor, rate }: Slice<ScanExport, number, Cursor>,
  context: ActivityContext,
): Promise<SliceResult<Cursor>> {
  const { filter, format, compression = 'none' } = shared;
  const startedAt = Date.now();
  const wire = await openWire(shared, context);
  const request = {
    ...segmentOf(shard, shared.segments),
    ConsistentRead: true,
    ReturnConsumedCapacity: 'TOTAL',
    FilterExpression: filter?.expression,
    ExpressionAttributeNames: filter?.names,
    ExpressionAttributeValues: filter?.values,
  };
  let pagesLeft = Math.min(PAGES_PER_FILE, Math.ceil(((rate ?? Infinity) * 10) / UNITS_PER_PAGE));
  let [after, units] = [cursor?.after, 0];
  const file = cursor?.file ?? 0;
  const writer = await createItemWriter({ format, compression });
  try {
    do {
      context.signal.throwIfAborted();
      const page = await wire.scan({ ...request, ExclusiveStartKey: after });
      await writer.write(page.Items ?? []);
      [after, units] = [page.LastEvaluatedKey, units + (page.ConsumedCapacity?.CapacityUnits ?? 0)];
    } while (after && --pagesLeft > 0);
    const { path, items, extension } = await writer.finish();
    if (items > 0) {
      const object = parseLocation(`${shared.folder}${shared.stem}${shard}-${file}${extension}`);
      await (await openStore(object, shared.access, context)).write(object, createReadStream(path));
    }
    const restMs = rate && Math.max(0, Math.round((units / rate) * 1000 - (Date.now() - startedAt)));
    return { counts: { items, objects: Math.sign(items) }, cursor: after && { after, file: file + 1 }, restMs };
  } finally {
    await writer.discard();
  }
}

/** Removes the files of earlier exports, and then marks this one complete. */
export async function completeExport(
  { scan: { folder, stem, access, replace, table, format }, items }: { scan: ScanExport; items: number },
  context: ActivityContext,
): Promise<void> {
  const root = parseLocation(folder);
  const store = await openStore(root, access, context);
  const isEarlier = (name: string): boolean => EXPORTED_FILE.test(name) && !name.startsWith(stem);
  for await (const page of replace ? store.list(root) : []) {
    await store.delete(page.filter(({ key }) => isEarlier(key.slice(root.key.length))));
  }
  const summary = Buffer.from(JSON.stringify({ table, format, items }));
  await store.write({ ...root, key: `${root.key}_SUCCESS` }, summary, { contentType: 'application/json' });
}
