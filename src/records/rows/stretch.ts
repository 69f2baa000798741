import { rm } from 'node:fs/promises';
import type { ReaderOptions } from '../../operations/records.js';
import type { Database } from '../database.js';
import { readingParquet } from '../documents/parquet.js';
import { AS_LINES, literal } from '../sql/text.js';
import { BadRowFile, rejectsQuery } from '../staging/bad-rows.js';
import { forEachLine } from '../staging/lines.js';
import { stagedFiles } from '../staging/stage.js';
import type { BadRows, SourceFile } from '../types.js';
import { type Branch, branchesOf, type Segment } from './branches.js';
import { requireCount } from './copy.js';
import { forEachSegment, type Workspace } from './segments.js';

/** Consecutive rows of a source, staged for DuckDB. No query has run yet, so casts and checks can still be added. */
export class Stretch {
  constructor(
    readonly database: Database,
    /** One for each layout, and never none. All have the same column names. */
    readonly branches: Branch[],
    private readonly segment: Segment,
    private readonly workspace: Workspace,
  ) {}

  /** Good and bad. */
  get rows(): number {
    return this.files.reduce((sum, { rows }) => sum + rows, 0);
  }

  get bytesPerRow(): number {
    return this.files.reduce((widest, { bytes, rows }) => Math.max(widest, bytes / (rows || 1)), 1);
  }

  /** A path for a scratch file or folder, which lasts until the whole reading ends. */
  newPath(): string {
    return this.workspace.stage.newPath();
  }

  /** Starts work on this stretch's output once that on the last is done. The reading waits for it at its end. */
  handOn(work: () => Promise<void>): Promise<void> {
    return this.workspace.outputs.start(work);
  }

  /** A subquery of the good rows, in source order. `select` gives a branch's select list, which may use `_at`. */
  goodRows(select: (branch: Branch) => string): string {
    const selects = this.branches.map((branch) => {
      const list = select(branch);
      return `SELECT _at AS _order, ${list} FROM (${branch.query.sql}) WHERE NOT ${branch.query.isBad}`;
    });
    return `(SELECT * EXCLUDE (_order) FROM (${selects.join(' UNION ALL ')})${selects.length > 1 ? ' ORDER BY _order' : ''})`;
  }

  /** Accounts for every row that is not among the `goodCount`. Only a shortfall costs a second pass. */
  async badRows(goodCount: number): Promise<BadRows> {
    const file = new BadRowFile(this.workspace.stage);
    const short = goodCount + (this.segment.rejects?.rows ?? 0) < this.rows;
    const failed = this.branches.map(
      ({ query }) => `SELECT _at, ${query.badLine} AS line FROM (${query.sql}) WHERE ${query.isBad}`,
    );
    const queries = [...(short ? failed : []), ...rejectsQuery(this.segment)];
    if (queries.length > 0) {
      const path = this.newPath();
      await this.database.run(
        `COPY (SELECT line FROM (${queries.join(' UNION ALL ')}) ORDER BY _at) TO ${literal(path)} (${AS_LINES})`,
      );
      const add = (bytes: Buffer, start: number, end: number): void => file.add(bytes.toString('utf8', start, end));
      await forEachLine(path, 0, undefined, add, () => file.flush());
      await rm(path);
    }
    const badRows = await file.finish();
    requireCount(goodCount + badRows.count, this.rows);
    return badRows;
  }

  private get files(): { rows: number; bytes: number }[] {
    return [...stagedFiles(this.segment), ...this.segment.parquet];
  }
}

/** DuckDB meets a damaged Parquet page only when it reads the rows. */
function blamingParquet(database: Database, { parquet }: Segment): Database {
  const [first, last] = [parquet[0]?.url, parquet.at(-1)?.url];
  if (!first) return database;
  const url = first === last ? first : `A file from ${first} to ${last}`;
  return {
    ...database,
    run: (sql) => readingParquet(url, () => database.run(sql)),
    all: (sql) => readingParquet(url, () => database.all(sql)),
  };
}

/**
 * Reads files of any size a stretch at a time, in source order. The next stretch is fetched while `use` works on this
 * one. There is always at least one.
 */
export function readRows<T>(
  files: SourceFile[],
  options: ReaderOptions,
  signal: AbortSignal | undefined,
  use: (stretch: Stretch) => Promise<T>,
): Promise<T[]> {
  return forEachSegment(files, options, signal, async (segment, workspace) => {
    const { database } = workspace;
    const branches = await branchesOf(segment, options, database);
    return use(new Stretch(blamingParquet(database, segment), branches, segment, workspace));
  });
}
