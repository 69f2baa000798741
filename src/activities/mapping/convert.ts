import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { sep } from 'node:path';
import { parseLocation } from '../../operations/location.js';
import type { Slice, SliceResult } from '../../operations/protocol.js';
import { mergeShapes, type Shapes } from '../../operations/shapes.js';
import { type ConvertedPart, convertRows, surveyRows } from '../../records/index.js';
import { mapSettling } from '../../storage/map-settling.js';
import { openStore } from '../../storage/open-store.js';
import type { KeyRange } from '../../storage/source-plan.js';
import { collectRejects } from '../records/collect-rejects.js';
import type { RejectsPolicy } from '../records/rejects.js';
import { filesOf } from '../records/source-files.js';
import type { ActivityContext } from '../runtime/context.js';
import type { MappingJob } from './plan.js';

const UPLOADS_AT_ONCE = 8;
const CONTENT_TYPES = { parquet: 'application/vnd.apache.parquet', csv: 'text/csv', jsonl: 'application/jsonl' };

export async function surveyShard(
  { shared: { source }, shard }: Slice<MappingJob, KeyRange>,
  context: ActivityContext,
): Promise<SliceResult<never, Shapes>> {
  const shapes = await surveyRows(await filesOf(source, shard, context), source, context.signal);
  return { counts: { objects: shard.objectCount }, output: mergeShapes(shapes) };
}

interface Conversion extends MappingJob {
  shapes?: Shapes | undefined;
  rejects: RejectsPolicy;
  /** The run's staging folder, laid out as the destination will be. */
  folder: string;
  connection?: string | undefined;
}

/** Stages a shard's output. A retry cuts the same parts under the same names, so nothing doubles. */
export async function convertShard(
  { shared, shard, shardIndex }: Slice<Conversion, KeyRange>,
  context: ActivityContext,
): Promise<SliceResult> {
  const { source, output, shapes, rejects, namePrefix, extension } = shared;
  const folder = parseLocation(shared.folder);
  const [store, files] = await Promise.all([openStore(folder, shared, context), filesOf(source, shard, context)]);
  const contentType = /\.(gz|zst)$/.test(extension) ? undefined : CONTENT_TYPES[output.format];
  const counts = { objects: shard.objectCount, rows: 0, files: 0, rejected: 0 };
  let parts = 0;

  const upload = async ({ root, paths }: ConvertedPart): Promise<void> => {
    const number = `${String(shardIndex).padStart(3, '0')}-${String(parts++).padStart(5, '0')}`;
    const filesInFolder = new Map<string, number>();
    await mapSettling(paths.toSorted(), UPLOADS_AT_ONCE, async (path) => {
      const partition = path.slice(root.length + 1, path.lastIndexOf(sep) + 1).replaceAll(sep, '/');
      const earlier = filesInFolder.get(partition) ?? 0;
      filesInFolder.set(partition, earlier + 1);
      const key = `${folder.key}${partition}${namePrefix}${number}${earlier ? `-${earlier}` : ''}${extension}`;
      await store.write({ ...folder, key }, createReadStream(path, { highWaterMark: 2 ** 20 }), { contentType });
    });
    counts.files += paths.length;
  };
  counts.rejected = await collectRejects(rejects, shardIndex, context, (addBadRows) =>
    convertRows(files, source, { ...output, shapes }, context.signal, async (part) => {
      await addBadRows(part.badRows);
      // The first file is kept even if it is empty, so that an output with no rows still shows its columns.
      if (part.rows > 0 || shardIndex + parts === 0) await upload(part);
      counts.rows += part.rows;
      await rm(part.root, { recursive: true, force: true });
    }),
  );
  return { counts };
}
