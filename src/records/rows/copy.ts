import { DrayageError } from '../../operations/errors.js';
import type { Database } from '../database.js';
import { parquetOptions } from '../documents/parquet.js';
import { messageOf } from '../problems.js';
import { AS_LINES, identifier, literal } from '../sql/text.js';
import { asJson, asText } from '../sql/typed.js';
import type { Column } from './branches.js';

export interface CopyOptions {
  format: 'parquet' | 'csv' | 'jsonl';
  /** By default snappy for Parquet, and none for text. */
  compression?: string;
  /** These four are for CSV. By default it has a header, commas and double quotes. */
  header?: boolean;
  delimiter?: string;
  quote?: string;
  escape?: string;
  /** Makes `path` a folder of `name=value/` folders. These columns are then not in the files. */
  partitionBy?: string[];
}

export interface Copied {
  rows: number;
  paths: string[];
}

/** The column in its true DuckDB type. A number too long for any is text. */
function stored({ name, sql, type }: Column): string {
  return `${type === 'JSON' ? `nullif(${sql}, 'null')::JSON` : sql} AS ${identifier(name)}`;
}

function jsonLine(columns: Column[]): string {
  const pieces = columns.flatMap((column, index) => [
    literal(`${index > 0 ? ',' : ''}${JSON.stringify(column.name)}:`),
    // A Parquet file's own JSON column may span lines.
    `coalesce(${column.type === 'JSON' ? `replace(replace(${asJson(column)}, chr(10), ' '), chr(13), ' ')` : asJson(column)}, 'null')`,
  ]);
  return `concat(${["'{'", ...pieces, "'}'"].join(', ')}) AS "$line"`;
}

export async function copyRows(
  database: Database,
  relation: string,
  columns: Column[],
  path: string,
  { format, compression, header = true, delimiter = ',', quote = '"', escape = quote, partitionBy = [] }: CopyOptions,
  bytesPerRow: number,
): Promise<Copied> {
  const text = (column: Column): string => `${asText(column)} AS ${identifier(column.name)}`;
  const data = columns.filter(({ name }) => !partitionBy.includes(name));
  const partitions = partitionBy.flatMap((name) => columns.filter((column) => column.name === name).map(text));
  const textCompression = `COMPRESSION ${literal(compression ?? 'none')}`;
  const dialect = `HEADER ${header}, DELIMITER ${literal(delimiter)}, QUOTE ${literal(quote)}, ESCAPE ${literal(escape)}`;
  const [selected, settings] =
    format === 'parquet'
      ? [data.map(stored), parquetOptions(compression ?? 'snappy', bytesPerRow)]
      : format === 'csv'
        ? [data.map(text), `FORMAT csv, ${dialect}, ${textCompression}`]
        : [[jsonLine(data)], `${AS_LINES}, ${textCompression}`];
  const partitioning = partitions.length > 0 ? `, PARTITION_BY (${partitionBy.map(identifier).join(', ')})` : '';
  const [copied] = await database
    .all<{ Count: string; Files: string[] }>(
      `COPY (SELECT ${[...selected, ...partitions].join(', ')} FROM ${relation}) TO ${literal(path)}
      (${settings}${partitioning}, RETURN_FILES)`,
    )
    .catch((error: unknown) => {
      if (!messageOf(error).includes('File name too long')) throw error;
      throw new DrayageError(
        'LimitExceeded',
        `A value of ${partitionBy.join(' or ')} is too long to name a partition's folder (255 bytes).`,
      );
    });
  const result = { rows: Number(copied?.Count), paths: copied?.Files ?? [] };
  if (format === 'parquet' && result.paths.length > 0) {
    const footers = `parquet_file_metadata([${result.paths.map(literal).join(', ')}])`;
    const [found] = await database.all(`SELECT sum(num_rows) AS rows FROM ${footers}`);
    requireCount(Number(found?.rows), result.rows);
  }
  return result;
}

export function requireCount(found: number, expected: number): void {
  if (found !== expected) {
    throw new DrayageError(
      'RowCountMismatch',
      `${expected} rows were read, but ${found} are accounted for. Nothing was published.`,
    );
  }
}
