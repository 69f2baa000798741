import { DuckDBListType, DuckDBMapType, DuckDBStructType, type DuckDBType } from '@duckdb/node-api';
import type { ReaderOptions } from '../../operations/records.js';
import { type ParquetFile, parquetScan } from '../documents/parquet.js';
import type { Field } from '../fields.js';
import type { RowSource } from '../sql/field-query.js';
import { identifier, literal } from '../sql/text.js';
import { ABSENT, type Typed } from '../sql/typed.js';

export type PlacedParquet = ParquetFile & { firstPlace: number };

function descend(sql: string, type: DuckDBType, [step, ...rest]: (string | number)[]): Typed {
  if (step === undefined)
    return type.alias === 'JSON' ? { type: 'JSON', sql: `${sql}::VARCHAR` } : { sql, type: type.toString() };
  if (type.alias === 'JSON') {
    const path = [step, ...rest].map((next) => (typeof next === 'number' ? `[${next}]` : `.${JSON.stringify(next)}`));
    return { type: 'JSON', sql: `json_extract(${sql}, ${literal(`$${path.join('')}`)})::VARCHAR` };
  }
  if (typeof step === 'number') {
    return type instanceof DuckDBListType ? descend(`${sql}[${step + 1}]`, type.valueType, rest) : ABSENT;
  }
  if (type instanceof DuckDBMapType) return descend(`${sql}[${literal(step)}]`, type.valueType, rest);
  if (!(type instanceof DuckDBStructType) || !type.entryNames.includes(step)) return ABSENT;
  return descend(`${sql}[${literal(step)}]`, type.typeForEntry(step), rest);
}

/** Files of one schema. */
export function parquetSource(files: PlacedParquet[], { decimalSeparator }: ReaderOptions): RowSource {
  const columns = files[0]?.columns ?? [];
  const place = `[${files.map(({ firstPlace }) => firstPlace).join(', ')}][file_index::BIGINT + 1] + file_row_number`;
  const renamed = columns.map(({ name }, index) => `${identifier(name)} AS c${index}`);
  const outOfRange = columns.flatMap(({ name, type }, index) => {
    const when = `year(c${index}) NOT BETWEEN 1 AND 9999`;
    return /^(DATE|TIMESTAMP[\w ]*)$/.test(type.toString())
      ? [{ when, column: name, reason: "'the date is outside the years 1 to 9999'" }]
      : [];
  });
  return {
    sql: `SELECT ${place} AS _at, NULL::BIGINT AS _line, ${renamed.join(', ')} FROM ${parquetScan(files.map(({ path }) => path))}`,
    raw: `concat_ws(', ', ${columns.map((_, index) => `coalesce(c${index}::VARCHAR, 'null')`).join(', ')})`,
    style: { decimalSeparator },
    checks: outOfRange,
    input({ source, path = [] }: Field) {
      const [name, ...rest] = columns.some((column) => column.name === source) ? [source] : path;
      const index = columns.findIndex((column) => column.name === name);
      const column = columns[index];
      return column ? descend(`c${index}`, column.type, rest) : ABSENT;
    },
  };
}
