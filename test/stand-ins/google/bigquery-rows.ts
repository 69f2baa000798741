// How a load job reads files, and what it accepts in a field.
import { gunzipSync } from 'node:zlib';
import { parse as parseCsv } from 'csv-parse/sync';
import { isLosslessNumber, isNumber, LosslessNumber, parse } from 'lossless-json';
import { readParquet } from '../parquet.js';

export interface Field {
  name: string;
  type: string;
  mode?: string;
  fields?: Field[];
}

export interface LoadConfig {
  sourceUris: string[];
  sourceFormat?: string;
  destinationTable: { projectId: string; datasetId: string; tableId: string };
  schema?: { fields: Field[] };
  autodetect?: boolean;
  ignoreUnknownValues?: boolean;
  skipLeadingRows?: number;
  fieldDelimiter?: string;
  maxBadRecords?: number;
  writeDisposition?: string;
  createDisposition?: string;
  schemaUpdateOptions?: string[];
  timePartitioning?: { field?: string };
  rangePartitioning?: { field: string };
  clustering?: { fields: string[] };
}

export type Row = Record<string, unknown>;

/** A file's rows, each to be read with the job's fields, and the fields that autodetect would guess. */
export interface FileRows {
  rows: ((fields: Field[]) => Row)[];
  guess(): Field[];
}

const SHAPES: [type: RegExp, value: RegExp, name: string][] = [
  [/^(INTEGER|INT64)$/, /^[-+]?\d{1,19}$/, 'integer'],
  [/^(FLOAT|FLOAT64|(BIG)?NUMERIC)$/, /^[-+]?(\d+\.?\d*(e[-+]?\d+)?|nan|inf)$/i, 'double'],
  [/^BOOL(EAN)?$/, /^(true|false)$/i, 'boolean'],
  [/^DATE$/, /^\d{4}-\d\d-\d\d$/, 'date'],
  [/^DATETIME$/, /^\d{4}-\d\d-\d\d[T ][\d:.]+$/, 'datetime'],
  [/^TIMESTAMP$/, /^\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[-+]\d\d:\d\d)?$/, 'timestamp'],
];

function checkedValue(value: unknown, field: Field, path: string, config: LoadConfig): unknown {
  const { type, mode, fields = [] } = field;
  if (value == null && mode === 'REQUIRED') throw new Error(`Missing required field: ${path}.`);
  if (value == null) return mode === 'REPEATED' ? [] : null;
  if (mode === 'REPEATED') {
    if (!Array.isArray(value)) throw new Error(`Repeated field must be imported as a JSON array. Field: ${path}.`);
    return value.map((element) => checkedValue(element, { ...field, mode: 'REQUIRED' }, path, config));
  }
  if (type === 'JSON') return value;
  if (Array.isArray(value)) throw new Error(`Array specified for non-repeated field: ${path}.`);
  const isObject = typeof value === 'object' && !isLosslessNumber(value);
  if (isObject !== /^(RECORD|STRUCT)$/.test(type)) throw new Error(`The value does not suit a ${type}: ${path}.`);
  if (isObject) return checkedRow(value as Row, fields, config, `${path}.`);
  // A bare number passes through a double.
  const text = isLosslessNumber(value) ? String(Number(value.value)) : `${value as string}`;
  const [, shape, name] = SHAPES.find(([types]) => types.test(type)) ?? [];
  if (shape && !shape.test(text)) {
    throw new Error(`Could not convert value to ${name}. Field: ${path}; Value: ${text}`);
  }
  if (name === 'boolean') return text.toLowerCase() === 'true';
  if (name === 'integer') return new LosslessNumber(String(BigInt(text)));
  return name === 'double' && isNumber(text) ? new LosslessNumber(text) : text;
}

export function checkedRow(row: Row, fields: Field[], config: LoadConfig, path = ''): Row {
  const values = new Map(Object.entries(row).map(([name, value]) => [name.toLowerCase(), value]));
  const unknown = Object.keys(row).find((key) => !fields.some(({ name }) => name.toLowerCase() === key.toLowerCase()));
  if (unknown && !config.ignoreUnknownValues) throw new Error(`No such field: ${path}${unknown}.`);
  return Object.fromEntries(
    fields.map((field) => [
      field.name,
      checkedValue(values.get(field.name.toLowerCase()), field, path + field.name, config),
    ]),
  );
}

/** Like the real one, it looks at a sample and takes "007" for a number. */
function guessFields(rows: Row[]): Field[] {
  const sample = rows.slice(0, 500);
  return [...new Set(sample.flatMap(Object.keys))].map((name) => {
    const values = sample.flatMap((row) => row[name] ?? []).map(String);
    const type = ['INTEGER', 'FLOAT'].find((_, at) => values.every((value) => SHAPES[at]?.[1].test(value)));
    return { name, type: type ?? 'STRING' };
  });
}

const named = (names: string[], cells: (string | null)[]): Row =>
  Object.fromEntries(cells.map((cell, at) => [names[at] ?? `column ${at + 1}`, cell === '' ? null : cell]));

export async function readRows(stored: Buffer, config: LoadConfig): Promise<FileRows> {
  if (config.sourceFormat === 'PARQUET') {
    const { names, types, rows } = await readParquet(stored);
    const typeOf = (type = ''): string => (/INT/.test(type) ? 'INTEGER' : /DECIMAL/.test(type) ? 'NUMERIC' : 'STRING');
    return {
      rows: rows.map((cells) => () => named(names, cells)),
      guess: () => names.map((name, at) => ({ name, type: typeOf(types[at]) })),
    };
  }
  const text = String(stored[0] === 0x1f ? gunzipSync(stored) : stored);
  if (config.sourceFormat === 'NEWLINE_DELIMITED_JSON') {
    const rows = text
      .split('\n')
      .filter((line) => line.trim())
      .map((line) => () => parse(line) as Row);
    return { rows, guess: () => guessFields(rows.map((read) => read())) };
  }
  const records = parseCsv(text, { delimiter: config.fieldDelimiter ?? ',', relax_column_count: true });
  const data = records.slice(config.skipLeadingRows ?? 0);
  return {
    rows: data.map(
      (cells) => (fields) =>
        named(
          fields.map(({ name }) => name),
          cells,
        ),
    ),
    guess: () => guessFields(data.map((cells) => named(records[0] ?? [], cells))),
  };
}
