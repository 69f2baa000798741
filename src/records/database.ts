import { availableParallelism } from 'node:os';
import { join, sep } from 'node:path';
import type { DuckDBConnection, DuckDBResult, Json } from '@duckdb/node-api';
import pLimit from 'p-limit';
import { DrayageError } from '../operations/errors.js';
import { messageOf } from './problems.js';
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
  settings: Record<string, string> = {},
): Promise<T> {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const threads = Math.min(availableParallelism(), 4);
  const instance = await DuckDBInstance.create(':memory:', {
    threads: String(threads),
    memory_limit: `${Math.max(threads, 2) * 64 + 256}MB`,
    temp_directory: join(folder, 'spill'),
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    ...settings,
  });
  const connection = await instance.connect();
  // An interrupt is lost if it comes before the statement has reached its thread, so it is repeated.
  const interrupter = setInterval(() => signal?.aborted && connection.interrupt(), 100).unref();
  const run = async (sql: string): Promise<DuckDBResult> => {
    signal?.throwIfAborted();
    try {
      return await connection.run(sql);
    } catch (error) {
      if (!messageOf(error).startsWith('Out of Memory Error: ') || messageOf(error).includes('max_temp_directory_size'))
        throw error;
      throw new DrayageError(
        'LimitExceeded',
        'The work needs more memory than a worker allows it. Use fewer columns, partitions or rows.',
      );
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
      SET lock_configuration = true`);
    const all = async <Row>(sql: string): Promise<Row[]> => (await (await run(sql)).getRowObjectsJson()) as Row[];
    return await use({ folder, connection, run, all });
  } finally {
    clearInterval(interrupter);
    connection.closeSync();
    instance.closeSync();
  }
}

/** A stretch bounds the data in memory. This is a backstop, which only a thousand columns or so come near. */
export const STRETCH_MEMORY = { memory_limit: '2GB' };

// Each statement uses every core, so more at once would only take more memory.
const stretchStatements = pLimit(2);

/** A database for stretches of rows. A process runs two of their statements at a time, however many files it reads. */
export function withStretchDatabase<T>(
  folder: string,
  signal: AbortSignal | undefined,
  use: (database: Database) => Promise<T>,
): Promise<T> {
  const inTurn = (database: Database): Database => ({
    ...database,
    run: (sql) => stretchStatements(() => database.run(sql)),
    all: (sql) => stretchStatements(() => database.all(sql)),
  });
  // Pushing the filter of bad rows down would compute each cast twice: for the check, and for the value.
  const settings = { ...STRETCH_MEMORY, disabled_optimizers: 'filter_pushdown' };
  return withDatabase(folder, signal, (database) => use(inTurn(database)), settings);
}
