import * as duck from '@duckdb/node-api';
import type { Database } from '../database.js';
import { excerpt, inColumn, RowProblem } from '../problems.js';
import type { LazyRow } from '../read-text.js';
import { parseJson, textOfValue } from './json.js';
import { OTHER_ATTRIBUTES, type ParquetFile, parquetScan, readingParquet } from './parquet.js';
import { asRow, ExactNumber, type Row, type Value } from './values.js';

const NANOS_PER_SECOND = 10n ** 9n;

function isoTime(nanos: bigint): string {
  const fraction = ((nanos % NANOS_PER_SECOND) + NANOS_PER_SECOND) % NANOS_PER_SECOND;
  const time = new Date(Number((nanos - fraction) / 10n ** 6n));
  if (!(time.getUTCFullYear() >= 1 && time.getUTCFullYear() <= 9999)) {
    throw new RowProblem('the date is outside the years 1 to 9999');
  }
  return `${time.toISOString().slice(0, 19)}.${String(fraction)
    .padStart(9, '0')
    .replace(/(000){1,2}$/, '')}Z`;
}

/** The shortest decimal that is the same 32-bit float: 1.1, not 1.100000023841858. */
function floatText(value: number): string {
  for (let digits = 1; digits < 9; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === value) return String(shorter);
  }
  return String(Number(value.toPrecision(9)));
}

function valueOf(value: duck.DuckDBValue, type: duck.DuckDBType): Value {
  if (value === null || typeof value === 'boolean') return value;
  if (typeof value === 'string') return type.alias === 'JSON' ? parseJson(value) : value;
  if (typeof value === 'number' && type.typeId === duck.DuckDBTypeId.FLOAT) return ExactNumber.parse(floatText(value));
  if (typeof value !== 'object' || value instanceof duck.DuckDBDecimalValue) return ExactNumber.parse(String(value));
  if (value instanceof duck.DuckDBBlobValue) return Buffer.from(value.bytes);
  if (value instanceof duck.DuckDBDateValue)
    return isoTime(BigInt(value.days) * 86_400n * NANOS_PER_SECOND).slice(0, 10);
  if (value instanceof duck.DuckDBTimestampNanosecondsValue) return isoTime(value.nanos);
  if (value instanceof duck.DuckDBTimestampValue || value instanceof duck.DuckDBTimestampTZValue) {
    return isoTime(value.micros * 1000n);
  }
  if (value instanceof duck.DuckDBListValue && type instanceof duck.DuckDBListType) {
    return value.items.map((item) => valueOf(item, type.valueType));
  }
  if (value instanceof duck.DuckDBStructValue && type instanceof duck.DuckDBStructType) {
    return new Map(
      type.entryNames.map((name) => [name, valueOf(value.entries[name] ?? null, type.typeForEntry(name))]),
    );
  }
  if (value instanceof duck.DuckDBMapValue && type instanceof duck.DuckDBMapType) {
    const name = (key: duck.DuckDBValue): string => {
      const converted = valueOf(key, type.keyType) ?? 'null';
      return converted instanceof Buffer ? converted.toString() : textOfValue(converted);
    };
    return new Map(value.entries.map((entry) => [name(entry.key), valueOf(entry.value, type.valueType)]));
  }
  if (/^(UUID|TIME|INTERVAL)/.test(duck.DuckDBTypeId[type.typeId])) return value.toString();
  throw new RowProblem(`the Parquet type ${excerpt(type.toString())} is not read`);
}

/** A null column is left out of the row, as an empty CSV cell is: Parquet has no other way to say "absent". */
function rowOf(values: duck.DuckDBValue[], { columns }: ParquetFile): Row {
  const row: Row = new Map();
  for (const [index, { name, type }] of columns.entries()) {
    const stored = values[index] ?? null;
    if (stored === null) continue;
    const value = inColumn(name, () => valueOf(stored, type));
    if (name !== OTHER_ATTRIBUTES) row.set(name, value);
    else for (const [otherName, other] of asRow(value)) row.set(otherName, other);
  }
  return row;
}

export async function readParquetRows(
  file: ParquetFile,
  limit: number,
  database: Database,
  onRow: (row: LazyRow) => void,
  pause: () => Promise<void>,
): Promise<void> {
  await readingParquet(file.url, async () => {
    const sample = limit < file.rows ? `WHERE file_row_number < ${limit}` : '';
    const result = await database.connection.stream(`FROM ${parquetScan([file.path])} ${sample}`);
    let number = 0;
    const rowsPerPause = Math.ceil(2 ** 20 / (file.bytes / file.rows + 100));
    for await (const chunk of result) {
      for (let index = 0; index < chunk.rowCount; index++) {
        const values = chunk.getRowValues(index);
        onRow({ line: ++number, row: () => rowOf(values, file), text: () => values.map(String).join(', ') });
        if (number % rowsPerPause === 0) await pause();
      }
      await pause();
    }
    // A stream that fails part of the way simply ends.
    if (number < Math.min(limit, file.rows))
      throw new Error(`IO Error: only ${number} of ${file.rows} rows can be read`);
  });
}
