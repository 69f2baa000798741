import type { ReaderOptions } from '../../operations/records.js';
import type { Shape } from '../../operations/shapes.js';
import type { Database } from '../database.js';
import { readingParquet } from '../documents/parquet.js';
import { AS_LINES, identifier, literal } from '../sql/text.js';
import { BadRowFile, rejectsQuery } from '../staging/bad-rows.js';
import { forEachLine } from '../staging/lines.js';
import { stagedFiles } from '../staging/stage.js';
import type { BadRows, SourceFile } from '../types.js';
import { checkedQuery, type Column, type Segment } from './checked-query.js';
import { type Copied, type CopyOptions, copyRows, requireCount, stored } from './copy.js';
import { forEachSegment, type Workspace } from './segments.js';
import { settled, surveyShapes } from './shapes.js';

export interface RowSet {
  /**
   * Holds the view `rows`, which has the good rows in source order, and `ordered_rows`, which adds `"$position"`, a
   * number that rises through the batch.
   */
  database: Database;
  /** DuckDB types. `JSON` is for nested or mixed values, and `NUMBER` for numbers too long for a decimal, held as text. */
  columns: { name: string; type: string }[];
  counts: { rows: number; good: number; rejected: number };
  badRows: BadRows;
  /** `path` must be inside `database.folder`. */
  copyTo: (path: string, options: CopyOptions) => Promise<Copied>;
}

const SEGMENT_BYTES = 48 * 2 ** 20;

function rowsRead(segment: Segment): number {
  return [...stagedFiles(segment), ...segment.parquet].reduce((sum, { rows }) => sum + rows, 0);
}

function bytesPerRow(segment: Segment): number {
  const widths = [...stagedFiles(segment), ...segment.parquet].map(({ bytes, rows }) => bytes / (rows || 1));
  return widths.reduce((widest, width) => Math.max(widest, width), 1);
}

/** DuckDB meets a damaged Parquet page only when it reads the rows. */
function reading<T>({ parquet }: Segment, run: () => Promise<T>): Promise<T> {
  const [first, second] = parquet;
  return first ? readingParquet(second ? `A file from ${first.url} to ${parquet.at(-1)?.url}` : first.url, run) : run();
}

async function listBadRows(
  relation: string | undefined,
  segment: Segment,
  { stage, database }: Workspace,
): Promise<BadRows> {
  const file = new BadRowFile(stage);
  const queries = [
    ...(relation ? [`SELECT _at, _bad_line AS line FROM ${relation} WHERE _bad`] : []),
    ...rejectsQuery(segment),
  ];
  if (queries.length > 0) {
    const path = stage.newPath();
    await database.run(
      `COPY (SELECT line FROM (${queries.join(' UNION ALL ')}) ORDER BY _at) TO ${literal(path)} (${AS_LINES})`,
    );
    await forEachLine(path, 0, undefined, (bytes, start, end) => file.add(bytes.toString('utf8', start, end)));
  }
  return file.finish();
}

function settle(columns: Column[], shapes: (Shape | null)[]): Column[] {
  return columns.map((column, index) => ({ ...settled(column, shapes[index]), name: column.name }));
}

/**
 * Runs `use` with the files' rows as a checked, typed relation. JSON fields and `number` columns get the one type that
 * holds all their values exactly. Bad rows are counted, never thrown.
 */
export async function withRows<T>(
  files: SourceFile[],
  options: ReaderOptions,
  signal: AbortSignal | undefined,
  use: (rows: RowSet) => Promise<T>,
): Promise<T> {
  const [result] = await forEachSegment(files, options, Infinity, signal, async (segment, workspace) => {
    const { database } = workspace;
    const checked = await checkedQuery(segment, options, database);
    await reading(segment, () => database.run(`CREATE TABLE checked AS ${checked.sql}`));
    const badRows = await listBadRows('checked', segment, workspace);
    const mixed = stagedFiles(segment).length + segment.parquet.length > 1;
    const good = `(FROM checked WHERE NOT _bad${mixed ? ' ORDER BY _at' : ''})`;
    const columns = settle(
      checked.columns,
      await surveyShapes(database, '(FROM checked WHERE NOT _bad)', checked.columns),
    );
    const selected = columns.map(stored);
    await database.run(`CREATE VIEW rows AS SELECT ${selected.join(', ') || 'NULL AS "$nothing"'} FROM ${good}`);
    await database.run(
      `CREATE VIEW ordered_rows AS SELECT ${[...selected, `_at AS ${identifier('$position')}`].join(', ')} FROM ${good}`,
    );
    const rows = rowsRead(segment);
    return use({
      database,
      columns: columns.map(({ name, type }) => ({ name, type })),
      counts: { rows, good: rows - badRows.count, rejected: badRows.count },
      badRows,
      async copyTo(path, copyOptions) {
        const copied = await copyRows(database, good, columns, path, copyOptions, bytesPerRow(segment));
        requireCount(copied.rows + badRows.count, rows);
        return copied;
      },
    });
  });
  return result as T;
}

/** What the mapped fields hold, segment by segment, for `convertRows` to give every part the same types. */
export function surveyRows(
  files: SourceFile[],
  options: ReaderOptions,
  signal?: AbortSignal,
): Promise<(Shape | null)[][]> {
  return forEachSegment(files, options, SEGMENT_BYTES, signal, async (segment, { database }) => {
    const { sql, columns } = await checkedQuery(segment, options, database);
    return reading(segment, () => surveyShapes(database, `(FROM (${sql}) WHERE NOT _bad)`, columns));
  });
}

/**
 * Converts files of any size in one pass, a part at a time, with the reading of the next part under way meanwhile.
 * `onPart` is called for each part in order. Its `root` is a file, or a folder if the output is partitioned.
 */
export async function convertRows(
  files: SourceFile[],
  options: ReaderOptions,
  output: CopyOptions & { shapes?: (Shape | null)[] },
  signal: AbortSignal | undefined,
  onPart: (part: Copied & { root: string; badRows: BadRows }) => Promise<void>,
): Promise<void> {
  await forEachSegment(files, options, SEGMENT_BYTES, signal, async (segment, workspace) => {
    const { database, stage } = workspace;
    const { sql, columns } = await checkedQuery(segment, options, database);
    const root = stage.newPath();
    const good = `(FROM (${sql}) WHERE NOT _bad)`;
    const copied = await reading(segment, () =>
      copyRows(database, good, settle(columns, output.shapes ?? []), root, output, bytesPerRow(segment)),
    );
    // Only a shortfall is worth a second pass, to find the rows that the first left out.
    const short = copied.rows + (segment.rejects?.rows ?? 0) < rowsRead(segment);
    const badRows = await listBadRows(short ? `(${sql})` : undefined, segment, workspace);
    requireCount(copied.rows + badRows.count, rowsRead(segment));
    await onPart({ ...copied, root, badRows });
  });
}
