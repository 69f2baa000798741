import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';

async function withFile<T>(use: (duck: DuckDBConnection, path: string) => Promise<T>): Promise<T> {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const folder = await mkdtemp(join(tmpdir(), 'stand-in-'));
  const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
  try {
    return await use(await instance.connect(), join(folder, 'file.parquet'));
  } finally {
    instance.closeSync();
    await rm(folder, { recursive: true });
  }
}

export function readParquet(bytes: Buffer): Promise<{ names: string[]; types: string[]; rows: (string | null)[][] }> {
  return withFile(async (duck, path) => {
    await writeFile(path, bytes);
    const typed = await duck.run(`FROM '${path}' LIMIT 0`);
    const rows = await (await duck.run(`SELECT COLUMNS(*)::VARCHAR FROM '${path}'`)).getRows();
    return { names: typed.columnNames(), types: typed.columnTypes().map(String), rows: rows as (string | null)[][] };
  });
}

/** The rows of a DuckDB query as a Parquet file. */
export function writeParquet(query: string): Promise<Buffer> {
  return withFile(async (duck, path) => {
    await duck.run(`COPY (${query}) TO '${path}'`);
    return readFile(path);
  });
}
