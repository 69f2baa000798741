import { rm } from 'node:fs/promises';
import type { ReaderOptions } from '../../operations/records.js';
import type { TargetColumn } from '../../operations/warehouse-columns.js';
import type { Branch } from '../rows/branches.js';
import { readRows } from '../rows/stretch.js';
import { AS_LINES, literal } from '../sql/text.js';
import type { BadRows, SourceFile } from '../types.js';
import { type BinaryEncoding, Cell } from './cells.js';
import { matchFields } from './match.js';

/** The JSON Lines that a warehouse is to load. */
export interface PartLayout {
  columns: TargetColumn[];
  ignoreUnknown: boolean;
  binary: BinaryEncoding;
  compression: 'zstd' | 'none';
  maxRowBytes: number;
  /** The name of one more field, a number that rises through the source. */
  orderField?: string | undefined;
}

export interface Part {
  /** A scratch file, which lasts until the callback ends. */
  path: string;
  rows: number;
  /** The places of the columns that the source fills. */
  filled: number[];
  badRows: BadRows;
}

function lineOf(branch: Branch, places: number[], layout: PartLayout, options: ReaderOptions, order: string): string {
  const { query } = branch;
  const cells = layout.columns.flatMap(({ name, type, required }, index) => {
    const column = branch.columns[places[index] ?? -1];
    const value = column && new Cell(query, column, options).as(type, layout.binary);
    if (required === 'always' || (required && value)) {
      const reason = "'the value is missing, and the column needs one'";
      query.checks.push({ when: `${value?.sql ?? 'NULL'} IS NULL`, column: column?.field.source ?? name, reason });
    }
    const empty = type.kind === 'nested' && type.repeated ? '[]' : 'null';
    return value ? [{ name, value, sql: `coalesce(${value.sql}, '${empty}')` }] : [];
  });
  const members = [...cells, ...(layout.orderField ? [{ name: layout.orderField, sql: order }] : [])];
  const pieces = members.flatMap(({ name, sql }, at) => [literal(`${at > 0 ? ',' : ''}${JSON.stringify(name)}:`), sql]);
  const sql = `concat(${["'{'", ...pieces, "'}'"].join(', ')})`;
  const line = query.add(
    { type: 'VARCHAR', sql },
    cells.map(({ value }) => value),
  );
  const reason = literal(`the row is longer than the ${layout.maxRowBytes / 2 ** 20} MB that the warehouse takes`);
  query.checks.push({ when: `strlen(${line.sql}) > ${layout.maxRowBytes}`, reason });
  return `${line.sql} AS line`;
}

/** Checks every row against the table's columns, and writes the good ones a part at a time. */
export async function writeParts(
  files: SourceFile[],
  options: ReaderOptions,
  layout: PartLayout & { firstOrder: number },
  signal: AbortSignal | undefined,
  onPart: (part: Part) => Promise<void>,
): Promise<void> {
  const columns = layout.columns.map(({ name }) => name);
  await readRows(files, options, signal, async (stretch) => {
    const fields = stretch.branches[0]?.columns.map(({ name }) => name) ?? [];
    const places = matchFields(fields, columns, layout.ignoreUnknown);
    const lines = stretch.goodRows((branch) => lineOf(branch, places, layout, options, `_at + ${layout.firstOrder}`));
    const path = stretch.newPath();
    const [copied] = await stretch.database.all<{ Count: string }>(
      `COPY (SELECT line FROM ${lines}) TO ${literal(path)} (${AS_LINES}, COMPRESSION ${layout.compression})`,
    );
    const rows = Number(copied?.Count);
    const filled = places.flatMap((place, index) => (place < 0 ? [] : [index]));
    const badRows = await stretch.badRows(rows);
    await stretch.handOn(() => onPart({ path, rows, filled, badRows }).then(() => rm(path)));
  });
}
