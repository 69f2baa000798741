import { createReadStream } from 'node:fs';
import { appendFile, readFile, rm } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { parseLocation } from '../../operations/location.js';
import type { Slice, SliceResult } from '../../operations/protocol.js';
import { mergeShapes, type Shapes } from '../../operations/shapes.js';
import { type BadRows, convertRows, surveyRows, withScratchFolder } from '../../records/index.js';
import { mapSettling } from '../../storage/map-settling.js';
import { openStore } from '../../storage/open-store.js';
import type { KeyRange } from '../../storage/source-plan.js';
import { keepRejects, type RejectsPolicy } from '../records/rejects.js';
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

  await withScratchFolder(async (scratch) => {
    const badRows: BadRows = { count: 0, first: [], path: join(scratch, 'rejects') };
    let part = 0;
    const upload = async (root: string, paths: string[]): Promise<void> => {
      const number = `${String(shardIndex).padStart(3, '0')}-${String(part++).padStart(5, '0')}`;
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
    await convertRows(
      files,
      source,
      { ...output, shapes },
      context.signal,
      async ({ root, paths, rows, badRows: found }) => {
        badRows.count += found.count;
        badRows.first = [...badRows.first, ...found.first].slice(0, 10);
        await appendFile(badRows.path, await readFile(found.path));
        // Past the limit the run is lost, and there is no use in reading on.
        if (badRows.count > rejects.maxBadRows) await keepRejects(badRows, rejects, shardIndex, context);
        // The first file is kept even if it is empty, so that an output with no rows still shows its columns.
        if (rows > 0 || shardIndex + part === 0) await upload(root, paths);
        counts.rows += rows;
        await Promise.all([root, found.path].map((path) => rm(path, { recursive: true, force: true })));
      },
    );
    await keepRejects(badRows, rejects, shardIndex, context);
    counts.rejected = badRows.count;
  });
  return { counts };
}
