// How COPY reads a file, and what it accepts in a cell.
import { gunzipSync, zstdDecompressSync } from 'node:zlib';
import { parse as parseCsv } from 'csv-parse/sync';
import { isLosslessNumber, parse, stringify } from 'lossless-json';
import { readParquet } from '../parquet.js';
import type { Options } from './dialect.js';

export interface Column {
  name: string;
  type: string;
  required: boolean;
}

export class LoadError extends Error {
  constructor(
    message: string,
    readonly column = '',
  ) {
    super(message);
  }
}

/** `cells` throws for a row that cannot be read. */
type FileRow = { line: number; cells(): (string | null)[] };

function atPath(root: unknown, path: string): unknown {
  let value = root;
  for (const [, dotted, bracketed, index] of path.matchAll(/\.([^.[]+)|\['([^']*)'\]|\[(\d+)\]/g)) {
    if (index && Array.isArray(value) && Number(index) >= value.length) throw new LoadError('Invalid JSONPath index');
    value = (value as Record<string, unknown> | undefined)?.[dotted ?? bracketed ?? index ?? ''];
  }
  return value;
}

function jsonRows(text: string, columns: Column[], paths: string[] | 'auto' | 'auto ignorecase'): FileRow[] {
  const cell = (value: unknown, { type }: Column): string | null => {
    if (value == null) return null;
    // A bare number passes through a double.
    if (isLosslessNumber(value) && type.startsWith('numeric')) return String(Number(value.value));
    return typeof value === 'string' && type !== 'super' ? value : (stringify(value) ?? null);
  };
  const cellsOf = (document: string): (string | null)[] => {
    if (Buffer.byteLength(document) > 4 * 2 ** 20) throw new LoadError('JSON object exceeds the maximum size of 4MB');
    const root = parse(document) as object;
    const fold = (key: string): string => (paths === 'auto' ? key : key.replace(/[A-Z]/g, (big) => big.toLowerCase()));
    const byName = new Map(Object.entries(root).map(([key, value]) => [fold(key), value]));
    return columns.map((column, at) =>
      cell(Array.isArray(paths) ? atPath(root, paths[at] ?? '') : byName.get(column.name), column),
    );
  };
  const rows: FileRow[] = [];
  let [depth, start, line] = [0, 0, 1];
  for (const { 0: mark, index } of text.matchAll(/"(?:[^"\\]|\\.)*"|[{}[\]\n]/g)) {
    if (mark === '\n') line++;
    else if ('{['.includes(mark) && depth++ === 0) start = index;
    else if ('}]'.includes(mark) && --depth === 0) {
      const document = text.slice(start, index + 1);
      rows.push({ line, cells: () => cellsOf(document) });
    }
  }
  return depth === 0 ? rows : [...rows, { line, cells: () => cellsOf(text.slice(start)) }];
}

export async function rowsOf(
  stored: Buffer,
  columns: Column[],
  options: Options,
  paths?: string[],
): Promise<FileRow[]> {
  if (options.has('PARQUET')) {
    return (await readParquet(stored)).rows.map((cells, at) => ({ line: at + 1, cells: () => cells }));
  }
  const bytes = options.has('GZIP') ? gunzipSync(stored) : options.has('ZSTD') ? zstdDecompressSync(stored) : stored;
  const text = Buffer.from(bytes).toString();
  if (options.has('JSON')) return jsonRows(text, columns, paths ?? (options.value('JSON') as 'auto'));
  const records = parseCsv(text, {
    delimiter: options.value('DELIMITER') ?? (options.has('CSV') ? ',' : '|'),
    quote: options.has('CSV') ? '"' : false,
    from_line: Number(options.value('IGNOREHEADER') ?? 0) + 1,
    relax_column_count: true,
    info: true,
  }) as unknown as { record: string[]; info: { lines: number } }[];
  return records.map(({ record, info }) => ({ line: info.lines, cells: () => record }));
}

const INTEGER_BITS: Record<string, number> = { smallint: 16, integer: 32, bigint: 64 };

export function checkedCell(cell: string | null, column: Column, options: Options): string | null {
  const { name, type, required } = column;
  const refuse = (reason: string): never => {
    throw new LoadError(reason, name);
  };
  const [size = 0, scale = 0] = type.match(/\d+/g)?.map(Number) ?? [];
  const isText = type.startsWith('character');
  if (cell === null || (cell === '' && (!isText || options.has('EMPTYASNULL')))) {
    return required ? refuse('Missing data for not-null field') : null;
  }
  if (isText && Buffer.byteLength(cell) > size) {
    if (!options.has('TRUNCATECOLUMNS')) refuse('String length exceeds DDL length');
    return Buffer.from(cell).subarray(0, size).toString();
  }
  const bits = INTEGER_BITS[type];
  if (bits && !/^[-+]?\d+$/.test(cell)) refuse(`Invalid digit, Value '${/[^\d-]/.exec(cell)?.[0]}', Type: Integer`);
  if (bits && BigInt.asIntN(bits, BigInt(cell)) !== BigInt(cell)) refuse('Overflow');
  if (type.startsWith('numeric')) {
    const [, whole = '', fraction = ''] = /^([-+]?\d*)\.?(\d*)$/.exec(cell) ?? refuse('Invalid digit, Type: Decimal');
    if (whole.replace(/^[-+]?0*/, '').length > size - scale) refuse('Overflow for NUMERIC');
    return options.has('ROUNDEC') ? cell : `${whole || 0}.${fraction.slice(0, scale)}`;
  }
  const time = options.has('TIMEFORMAT') ? /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d|$)/ : /^\d{4}-\d\d-\d\d \d\d:[\d:.+-]+$/;
  if (type.startsWith('timestamp') && !time.test(cell)) refuse('Invalid timestamp format or value');
  if (type === 'date' && !/^\d{4}-\d\d-\d\d$/.test(cell)) refuse('Invalid Date Format');
  if (type === 'boolean' && !/^(t|true|y|yes|1|f|false|n|no|0)$/i.test(cell)) refuse('Unknown boolean format');
  return type === 'varbyte' ? `\\x${cell}` : cell;
}
