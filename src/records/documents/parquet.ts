import { createWriteStream } from 'node:fs';
import { open, writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { DuckDBType } from '@duckdb/node-api';
import type { Content } from '../content.js';
import type { Database } from '../database.js';
import { MAX_ROW_BYTES } from '../limits.js';
import { excerpt, messageOf, unreadable } from '../problems.js';
import { explainFullDisk } from '../scratch.js';
import { literal } from '../sql/text.js';
import type { SourceFile } from '../types.js';
import { TAG } from './json.js';

/** The JSON column in which an export keeps the attributes that cannot have columns of their own. */
export const OTHER_ATTRIBUTES = `${TAG}attributes`;

export interface ParquetFile {
  url: string;
  path: string;
  rows: number;
  /** Before compression. */
  bytes: number;
  columns: { name: string; type: DuckDBType }[];
}

export function parquetScan(paths: string[]): string {
  return `read_parquet([${paths.map(literal).join(', ')}], hive_partitioning = false)`;
}

/** Lays DuckDB's complaints about a file's contents to that file. */
export async function readingParquet<T>(url: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    const complaint = /^(?:Invalid[\w ]*|Not implemented|Conversion|IO|Binder) Error: (.*)|TProtocolException.*/.exec(
      messageOf(error),
    );
    if (!complaint || explainFullDisk(error) !== error) throw error;
    const reason = (complaint[1] ?? complaint[0]).replace(/['"][^'"]*drayage-scratch[^'"]*['"]/g, '').trim();
    throw unreadable(url, `this is not a readable Parquet file (${reason}).`);
  }
}

async function describe(url: string, path: string, database: Database): Promise<ParquetFile> {
  return readingParquet(url, async () => {
    const empty = await database.run(`FROM ${parquetScan([path])} LIMIT 0`);
    const [counted] = await database.all(`
      SELECT num_rows AS rows, (SELECT sum(total_uncompressed_size) FROM parquet_metadata(${literal(path)})) AS bytes
      FROM parquet_file_metadata(${literal(path)})`);
    const columns = empty.columnNames().map((name, index) => ({ name, type: empty.columnType(index) }));
    const schema = await database.all<{ name: string; precision: string | null }>(
      `SELECT name, precision FROM parquet_schema(${literal(path)})`,
    );
    // DuckDB would read the one as a double, and rename the other.
    const wide = schema.find(({ precision }) => Number(precision) > 38);
    if (wide) throw unreadable(url, `the decimal ${excerpt(wide.name)} has more than 38 digits.`);
    const renamed = columns.find((column) => !schema.some(({ name }) => name === column.name));
    if (renamed)
      throw unreadable(
        url,
        `the name of column ${columns.indexOf(renamed) + 1} differs from another only in letter case.`,
      );
    return { url, path, rows: Number(counted?.rows), bytes: Number(counted?.bytes), columns };
  });
}

export async function copyParquet(content: Content, path: string, database: Database): Promise<ParquetFile> {
  await writeFile(path, content.chunks);
  return describe(content.url, path, database);
}

/**
 * Fetches only the footer and the first row group, into a sparse file. `sampleRows` of its rows can be read.
 * Undefined means that the file is small, or not laid out for this, and is to be copied whole.
 */
export async function sampleParquet(
  file: SourceFile,
  path: string,
  database: Database,
  withRows: boolean,
): Promise<(ParquetFile & { sampleRows: number }) | undefined> {
  if (file.size < MAX_ROW_BYTES) return undefined;
  const fetch = async (start: number, end: number): Promise<void> =>
    pipeline(await file.open({ start, end: end - 1 }), createWriteStream(path, { flags: 'r+', start }));
  const tail = await buffer(await file.open({ start: file.size - 8, end: file.size - 1 }));
  if (tail.toString('latin1', 4) !== 'PAR1' || tail.readUInt32LE(0) + 12 > file.size) return undefined;
  await (await open(path, 'w')).close();
  await fetch(file.size - 8 - tail.readUInt32LE(0), file.size);
  const described = await describe(file.url, path, database);
  if (!withRows) return { ...described, sampleRows: 0 };
  const [group] = await database.all(`
    SELECT max(row_group_num_rows) AS rows, max(data_page_offset + total_compressed_size) AS reach
    FROM parquet_metadata(${literal(path)}) WHERE row_group_id = 0`);
  await fetch(0, Math.min(Number(group?.reach) || 4, file.size));
  return { ...described, sampleRows: Number(group?.rows) };
}

/** Row groups are cut by size too, so that wide rows do not use up DuckDB's memory. */
export function parquetOptions(compression: string, bytesPerRow = 0): string {
  const rows = Math.max(2048, Math.min(122_880, Math.floor(2 ** 24 / bytesPerRow)));
  return `FORMAT parquet, COMPRESSION ${literal(compression === 'none' ? 'uncompressed' : compression)}, ROW_GROUP_SIZE ${rows}`;
}
