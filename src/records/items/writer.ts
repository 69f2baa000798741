import { createReadStream, createWriteStream } from 'node:fs';
import { appendFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { rowOfDynamoDbJson } from '../documents/dynamodb-json.js';
import { parseJson, toJson } from '../documents/json.js';
import { createScratchFolder, explainFullDisk, removeScratch } from '../scratch.js';
import { ParquetItems } from './parquet-writer.js';

/** Attribute values as DynamoDB sends them. Binary is base64 text or bytes. */
export type Attributes = Record<string, unknown>;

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

function wireJson(item: Attributes): string {
  return JSON.stringify(item, function (this: Attributes, name, value: unknown) {
    const original = this[name];
    return original instanceof Uint8Array ? Buffer.from(original).toString('base64') : value;
  });
}

/** Writes items to a scratch file that the reader loads back to equal items. */
export async function createItemWriter({ format, compression = 'none' }: ItemWriterOptions): Promise<ItemWriter> {
  const folder = await createScratchFolder();
  const path = join(folder, 'items');
  const parquet = format === 'parquet' ? new ParquetItems(folder) : undefined;
  const gzipped = compression === 'gzip' && !parquet;
  let count = 0;
  const append = async (lines: string[]): Promise<void> => {
    const text = lines.map((line) => `${line}\n`).join('');
    await appendFile(path, text).catch((error: unknown) => Promise.reject(explainFullDisk(error)));
  };
  return {
    async write(items) {
      count += items.length;
      const lines = items.map((item) => `{"Item":${wireJson(item)}}`);
      if (format === 'dynamodb-json') return append(lines);
      const rows = lines.map((line) => rowOfDynamoDbJson(parseJson(line, { tags: false })));
      return parquet ? parquet.add(rows) : append(rows.map((row) => toJson(row, true)));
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
