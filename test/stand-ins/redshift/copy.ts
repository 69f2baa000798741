import type { PGlite } from '@electric-sql/pglite';
import { insertRows } from '../postgres.js';
import type { Buckets } from './bucket.js';
import { checkedCell, type Column, type LoadError, rowsOf } from './copy-rows.js';
import { Options, piecesOf, stringValue, toPostgres } from './dialect.js';

const KNOWN =
  /^(IAM_ROLE|DEFAULT|MANIFEST|REGION|CSV|JSON|PARQUET|DELIMITER|IGNOREHEADER|GZIP|ZSTD|MAXERROR|TIMEFORMAT|TRUNCATECOLUMNS|ROUNDEC|EMPTYASNULL|COMPUPDATE|STATUPDATE|ON|OFF)$/;

export type LoadErrorRow = [file: string, line: number, column: string, message: string];

interface Entry {
  url: string;
  mandatory?: boolean;
  meta?: { content_length?: number };
}

async function columnsOf(database: PGlite, table: string, listed: string[] | undefined): Promise<Column[]> {
  const { rows } = await database.query<Column & { identity: boolean }>(
    `SELECT attname AS name, format_type(atttypid, atttypmod) AS type, attnotnull AS required,
       pg_get_expr(adbin, adrelid) LIKE '%identity%()' AS identity
     FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
     WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
    [table],
  );
  const loadable = rows.filter(({ identity }) => !identity);
  return (listed ?? loadable.map(({ name }) => name)).map((name) => {
    const column = loadable.find((other) => other.name === name);
    if (!column) throw new Error(`column "${name}" of relation ${table} does not exist or cannot be set`);
    return column;
  });
}

async function jsonPathsOf(options: Options, buckets: Buckets, count: number): Promise<string[] | undefined> {
  const url = options.value('JSON');
  if (!url?.startsWith('s3://')) return undefined;
  const { jsonpaths } = JSON.parse(String(await buckets.read(url))) as { jsonpaths?: string[] };
  const wrong = jsonpaths?.find((path) => !/^\$((\.[^.[*]+|\[\d+\])+|(\['[^']*'\]|\[\d+\])+)$/.test(path));
  if (wrong) throw new Error(`Invalid JSONPath format: ${wrong}`);
  if (jsonpaths && jsonpaths.length !== count) throw new Error('Number of jsonpaths and columns should match');
  return jsonpaths;
}

async function entriesOf(path: string, options: Options, buckets: Buckets): Promise<Entry[]> {
  const entries: Entry[] = options.has('MANIFEST')
    ? (JSON.parse(String(await buckets.read(path))) as { entries: Entry[] }).entries
    : (await buckets.startingWith(path)).map((url) => ({ url, meta: { content_length: 0 } }));
  if (entries.length === 0) throw new Error(`The specified S3 prefix or manifest '${path}' holds no file`);
  if (options.has('PARQUET') && entries.some(({ meta }) => meta?.content_length === undefined)) {
    throw new Error('Manifest entries of columnar files need meta.content_length');
  }
  return entries;
}

/** Runs a COPY, and adds each bad row to `errors`. */
export async function copy(sql: string, database: PGlite, buckets: Buckets, errors: LoadErrorRow[]): Promise<void> {
  const pieces = piecesOf(sql).filter((piece) => piece.trim());
  const from = pieces.findIndex((piece) => piece.toUpperCase() === 'FROM');
  const open = pieces.slice(0, from).indexOf('(');
  const table = toPostgres(pieces.slice(1, open < 0 ? from : open).join(''), new Map());
  const listed = pieces
    .slice(open + 1, from - 1)
    .filter((piece) => piece !== ',')
    .map((piece) => toPostgres(piece, new Map()).replace(/^"|"$/g, '').replaceAll('""', '"'));
  const options = new Options(pieces.slice(from + 2), KNOWN);
  const columns = await columnsOf(database, table, open < 0 ? undefined : listed);
  const paths = await jsonPathsOf(options, buckets, columns.length);

  const rows: (string | null)[][] = [];
  for (const { url, mandatory } of await entriesOf(stringValue(pieces[from + 1] ?? ''), options, buckets)) {
    const bytes = await buckets.read(url).catch(() => undefined);
    if (!bytes && mandatory) throw new Error(`Mandatory url is not present in manifest file: ${url}`);
    for (const row of bytes ? await rowsOf(bytes, columns, options, paths) : []) {
      try {
        const cells = row.cells();
        if (cells.length > columns.length) throw new Error('Extra column(s) found');
        if (cells.length < columns.length) throw new Error('Delimiter not found');
        rows.push(columns.map((column, at) => checkedCell(cells[at] ?? null, column, options)));
      } catch (error) {
        errors.push([url, row.line, (error as LoadError).column ?? '', (error as Error).message]);
      }
    }
  }
  if (errors.length > Number(options.value('MAXERROR') ?? 0)) {
    throw new Error(`Load into table ${table} failed.  Check 'sys_load_error_detail' system table for details.`);
  }
  await insertRows(database, table, columns, rows);
  await database.exec(`SET copy.count = ${rows.length}`);
}
