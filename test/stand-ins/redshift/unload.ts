import { gzipSync } from 'node:zlib';
import type { PGlite } from '@electric-sql/pglite';
import { writeParquet } from '../parquet.js';
import { quoted } from '../postgres.js';
import type { Buckets } from './bucket.js';
import { Options, piecesOf, stringValue, toPostgres } from './dialect.js';

const KNOWN =
  /^(IAM_ROLE|DEFAULT|MANIFEST|VERBOSE|REGION|CSV|JSON|PARQUET|DELIMITER|HEADER|GZIP|EXTENSION|PARALLEL|ON|OFF|PARTITION|MAXFILESIZE|MB|ALLOWOVERWRITE)$/;
const SLICES = 2;

type Row = Record<string, string | number | boolean | null>;

async function encode(rows: Row[], names: string[], options: Options): Promise<Buffer> {
  if (options.has('PARQUET')) {
    const cell = (value: Row[string] = null): string =>
      typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value);
    const selects = rows.map((row) => `SELECT ${names.map((name) => `${cell(row[name])} AS ${quoted(name)}`).join()}`);
    return writeParquet(selects.join(' UNION ALL '));
  }
  const delimiter = options.value('DELIMITER') ?? (options.has('CSV') ? ',' : '|');
  const cell = (value: Row[string] = null): string =>
    options.has('CSV') && /^$|["\n,;|]/.test(String(value)) ? quoted(String(value)) : String(value ?? '');
  const lines = options.has('JSON')
    ? rows.map((row) => JSON.stringify(row, names))
    : rows.map((row) => names.map((name) => cell(row[name])).join(delimiter));
  if (options.has('HEADER')) lines.unshift(names.join(delimiter));
  const text = Buffer.from(lines.map((line) => `${line}\n`).join(''));
  return options.has('GZIP') ? gzipSync(text) : text;
}

export async function unload(sql: string, database: PGlite, buckets: Buckets): Promise<void> {
  const [, , literal = '', , , path = '', ...rest] = piecesOf(sql).filter((piece) => piece.trim());
  const options = new Options(rest, KNOWN);
  const query = stringValue(literal);
  if (/\blimit\s+\d+\s*$/i.test(query)) throw new Error('Limit clause is not supported');
  if (options.has('HEADER') && (options.has('JSON') || options.has('PARQUET'))) throw new Error('HEADER is for text');
  const prefix = stringValue(path);
  if (!options.has('ALLOWOVERWRITE') && (await buckets.startingWith(prefix)).length > 0) {
    throw new Error('Specified unload destination on S3 is not empty');
  }

  const { rows, fields } = await database.query<Row>(toPostgres(query, new Map()));
  const partition = options.after('PARTITION')?.[1]?.slice(1, -1);
  const names = fields.map(({ name }) => name).filter((name) => name !== partition);
  const extension = options.value('EXTENSION') ?? (options.has('PARQUET') ? 'parquet' : undefined);
  const files = new Map<string, Row[]>();
  for (const [index, row] of rows.entries()) {
    const folder = partition ? `${prefix.replace(/\/?$/, '/')}${partition}=${row[partition]}/` : prefix;
    const part = options.value('PARALLEL') === 'off' ? '000' : `000${index % SLICES}_part_00`;
    const url = folder + part + (extension ? `.${extension}` : '');
    files.set(url, [...(files.get(url) ?? []), row]);
  }
  const entries = [];
  for (const [url, held] of files) {
    const bytes = await encode(held, names, options);
    await buckets.write(url, bytes);
    // The header counts as a record.
    const record_count = held.length + Number(options.has('HEADER'));
    entries.push({ url, meta: { content_length: bytes.length, ...(options.has('VERBOSE') && { record_count }) } });
  }
  if (options.has('MANIFEST')) await buckets.write(`${prefix}manifest`, JSON.stringify({ entries }));
  await database.exec(`SET unload.count = ${rows.length}`);
}
