import { setTimeout } from 'node:timers/promises';
import type { PGlite, Results } from '@electric-sql/pglite';
import type { Buckets } from './bucket.js';
import { copy, type LoadErrorRow } from './copy.js';
import { toPostgres, UNENFORCE_KEYS } from './dialect.js';
import { unload } from './unload.js';

export interface Part {
  sql: string;
  status: string;
  error?: string;
  result?: Results<unknown[]> | undefined;
}

export interface Statement {
  id: string;
  name: string;
  /** The call that submitted it. */
  request: Record<string, unknown>;
  parts: Part[];
  parameters: Map<string, string>;
  status: string;
  pid: number;
  createdAt: Date;
  endedAt?: Date;
  cancel: AbortController;
}

/** Sees each statement of a batch before it runs. It may wait, and fails the statement by throwing. */
export type Interceptor = (sql: string, cancelled: AbortSignal) => unknown;

/** Runs batches one after another, as PGlite has one connection. */
export class Engine {
  readonly interceptors = new Set<Interceptor>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: PGlite,
    private readonly buckets: Buckets,
  ) {}

  submit(statement: Statement): void {
    void this.inTurn(() => this.runBatch(statement));
  }

  query(sql: string): Promise<Results> {
    return this.inTurn(async () => {
      const results = await this.database.exec(toPostgres(sql, new Map()));
      await this.database.exec(UNENFORCE_KEYS);
      return results.at(-1) as Results;
    });
  }

  inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => undefined);
    return done;
  }

  private async runBatch(statement: Statement): Promise<void> {
    const { database } = this;
    const { signal } = statement.cancel;
    const inTransaction = Array.isArray(statement.request.Sqls) && statement.request.ExecutionMode !== 'AUTO_COMMIT';
    const loadErrors: LoadErrorRow[] = [];
    statement.status = 'STARTED';
    let outcome = 'FINISHED';
    if (inTransaction) await database.exec('BEGIN');
    for (const part of statement.parts) {
      try {
        if (outcome !== 'FINISHED') part.status = 'ABORTED';
        else {
          part.result = await this.runOne(part.sql, statement, loadErrors);
          part.status = 'FINISHED';
          if (inTransaction && /^\s*TRUNCATE/i.test(part.sql)) await database.exec('COMMIT; BEGIN');
        }
      } catch (error) {
        outcome = part.status = signal.aborted ? 'ABORTED' : 'FAILED';
        part.error = `ERROR: ${(error as Error).message}`;
      }
    }
    if (inTransaction) await database.exec(outcome === 'FINISHED' ? 'COMMIT' : 'ROLLBACK');
    for (const row of loadErrors) {
      const values = [statement.pid, new Date().toISOString(), ...row];
      await database.query('INSERT INTO sys_load_error_detail VALUES ($1, $2, left($3, 256), $4, $5, $6)', values);
    }
    Object.assign(statement, { status: outcome, endedAt: new Date() });
  }

  private async runOne(sql: string, statement: Statement, loadErrors: LoadErrorRow[]): Promise<Part['result']> {
    const { signal } = statement.cancel;
    for (const intercept of this.interceptors) await intercept(sql, signal);
    signal.throwIfAborted();
    // PostgreSQL's own sleep would block this process.
    const [, seconds] = /^SELECT pg_sleep\(([\d.]+)\)$/i.exec(sql) ?? [];
    if (seconds) await setTimeout(Number(seconds) * 1000, undefined, { signal });
    else if (/^\s*COPY\b/i.test(sql)) await copy(sql, this.database, this.buckets, loadErrors);
    else if (/^\s*UNLOAD\b/i.test(sql)) await unload(sql, this.database, this.buckets);
    else {
      const translated = toPostgres(sql, statement.parameters);
      const result = await this.database.query<unknown[]>(translated, [], { rowMode: 'array' });
      if (/^\s*(CREATE|ALTER)/i.test(sql)) await this.database.exec(UNENFORCE_KEYS);
      return result;
    }
    return undefined;
  }
}
