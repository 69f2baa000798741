import { availableParallelism } from 'node:os';
import { join, sep } from 'node:path';
import type { DuckDBConnection, DuckDBResult, Json } from '@duckdb/node-api';
import { literal } from './sql/text.js';

export interface Database {
  /** The only folder that SQL can read or write. */
  folder: string;
  connection: DuckDBConnection;
  /** Runs one statement, and interrupts it when the signal aborts. */
  run(sql: string): Promise<DuckDBResult>;
  /** The rows of a small result. 64-bit integers and decimals come as text. */
  all<Row = Record<string, Json>>(sql: string): Promise<Row[]>;
}

/** Runs `use` with a DuckDB that has bounded memory, no extensions, no network and no files outside `folder`. */
export async function withDatabase<T>(
  folder: string,
  signal: AbortSignal | undefined,
  use: (database: Database) => Promise<T>,
  { filterPushdown = true } = {},
): Promise<T> {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const threads = Math.min(availableParallelism(), 4);
  const instance = await DuckDBInstance.create(':memory:', {
    threads: String(threads),
    memory_limit: `${Math.max(threads, 2) * 64 + 256}MB`,
    temp_directory: join(folder, 'spill'),
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
  });
  const connection = await instance.connect();
  // An interrupt is lost if it comes before the statement has reached its thread, so it is repeated.
  const interrupter = setInterval(() => signal?.aborted && connection.interrupt(), 100).unref();
  const run = async (sql: string): Promise<DuckDBResult> => {
    signal?.throwIfAborted();
    try {
      return await connection.run(sql);
    } finally {
      signal?.throwIfAborted();
    }
  };
  try {
    await run(`
      SET TimeZone = 'UTC';
      SET allowed_directories = [${literal(folder + sep)}];
      SET enable_external_access = false;
      SET enable_external_file_cache = false;
      SET disabled_optimizers = '${filterPushdown ? '' : 'filter_pushdown'}';
      SET lock_configuration = true`);
    const all = async <Row>(sql: string): Promise<Row[]> => (await (await run(sql)).getRowObjectsJson()) as Row[];
    return await use({ folder, connection, run, all });
  } finally {
    clearInterval(interrupter);
    connection.closeSync();
    instance.closeSync();
  }
}
