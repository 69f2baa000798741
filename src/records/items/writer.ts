import { createReadStream, createWriteStream } from 'node:fs';
import { appendFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { toJson } from '../documents/json.js';
import { createScratchFolder, explainFullDisk, removeScratch } from '../scratch.js';
import { ParquetItems } from './parquet-writer.js';
import { type Attributes, rowOfItem } from './wire-items.js';

export interface ItemWriterOptions {
  format: 'dynamodb-json' | 'jsonl' | 'parquet';
  /** Parquet is compressed inside: with gzip if asked, else with snappy. */
  compression?: 'none' | 'gzip';
}

export interface ItemWriter {
  /** Wait for one call before the next. */
  write(items: Attributes[]): Promise<void>;
  finish(signal?: AbortSignal): Promise<{ path: string; bytes: number; items: number; extension: string }>;
  /** Removes the file. Always call it. */
  discard(): Promise<void>;
}

/** Writes items to a scratch file that the reader loads back to equal items. */
export async function createItemWriter({ format, compression = 'none' }: ItemWriterOptions): Promise<ItemWriter> {
  const folder = await createScratchFolder();
  const path = join(folder, 'items');
  const parquet = format === 'parquet' ? new ParquetItems(folder) : undefined;
  const gzipped = compression === 'gzip' && !parquet;
  let count = 0;
  const lineOf = (Item: Attributes): string =>
    `${format === 'jsonl' ? toJson(rowOfItem(Item), true) : JSON.stringify({ Item })}\n`;
  const append = async (items: Attributes[]): Promise<void> => {
    const text = items.map(lineOf).join('');
    await appendFile(path, text).catch((error: unknown) => Promise.reject(explainFullDisk(error)));
  };
  return {
    async write(items) {
      count += items.length;
      return parquet ? parquet.add(items.map(rowOfItem)) : append(items);
    },
    async finish(signal) {
      await (parquet ? parquet.writeTo(path, compression === 'gzip' ? 'gzip' : 'snappy', signal) : append([]));
      const finished = gzipped ? `${path}.gz` : path;
      if (gzipped)
        await pipeline(createReadStream(path), createGzip({ level: 3 }), createWriteStream(finished), { signal });
      const extension = `${format === 'dynamodb-json' ? '.json' : `.${format}`}${gzipped ? '.gz' : ''}`;
      return { path: finished, bytes: (await stat(finished)).size, items: count, extension };
    },
    discard: () => removeScratch(folder),
  };
}
