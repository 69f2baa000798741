import type { PGlite } from '@electric-sql/pglite';
import { stringify } from 'lossless-json';
import { insertRows, quoted } from '../postgres.js';
import { GoogleError } from './api.js';
import { checkedRow, type Field, type FileRows, type LoadConfig, readRows, type Row } from './bigquery-rows.js';
import type { Buckets } from './storage.js';

export type Table = Pick<LoadConfig, 'timePartitioning' | 'rangePartitioning' | 'clustering'> & {
  schema: { fields: Field[] };
};

export interface Dataset {
  resource: { location: string };
  tables: Map<string, Table>;
}

export interface Problem {
  reason: string;
  message: string;
  location?: string;
}

const SQL_TYPES: [RegExp, string][] = [
  [/^(INTEGER|INT64)$/, 'bigint'],
  [/^FLOAT(64)?$/, 'float8'],
  [/^NUMERIC$/, 'numeric(38,9)'],
  [/^BIGNUMERIC$/, 'numeric'],
  [/^BOOL(EAN)?$/, 'boolean'],
  [/^DATE$/, 'date'],
  [/^DATETIME$/, 'timestamp'],
  [/^TIMESTAMP$/, 'timestamptz'],
  [/^(STRING|BYTES|TIME|GEOGRAPHY)$/, 'text'],
  [/^(RECORD|STRUCT|JSON)$/, 'jsonb'],
];

function invalid(message: string): never {
  throw new GoogleError(400, 'invalid', message);
}

function columnOf({ name, type, mode = 'NULLABLE', fields = [] }: Field): { name: string; type: string } {
  if (!/^[\p{L}\p{N}_ -]{1,300}$/u.test(name)) invalid(`Invalid field name "${name}".`);
  if (!/^(NULLABLE|REQUIRED|REPEATED)$/.test(mode)) invalid(`Invalid value for mode: ${mode}`);
  fields.forEach(columnOf);
  const [, sql] = SQL_TYPES.find(([types]) => types.test(type)) ?? invalid(`Invalid value for type: ${type}`);
  return { name, type: mode === 'REPEATED' ? 'jsonb' : sql };
}

async function readFiles(config: LoadConfig, buckets: Buckets): Promise<(FileRows & { url: string })[]> {
  const files = [];
  for (const uri of config.sourceUris) {
    const [, bucket = '', before = '', after] = /^gs:\/\/([^/*]+)\/([^*]*)(?:\*([^*]*))?$/.exec(uri) ?? invalid(uri);
    const keys = buckets
      .keys(bucket)
      .filter((key) => (after === undefined ? key === before : key.startsWith(before) && key.endsWith(after)));
    if (keys.length === 0) throw new GoogleError(404, 'notFound', `Not found: URI ${uri}`);
    for (const key of keys) {
      files.push({ url: `gs://${bucket}/${key}`, ...(await readRows(buckets.get(bucket, key).bytes, config)) });
    }
  }
  return files;
}

function fieldsFor(config: LoadConfig, existing: Table | undefined, first: FileRows | undefined): Field[] {
  const guesses = config.autodetect || config.sourceFormat === 'PARQUET';
  const fields = config.schema?.fields ?? (guesses ? first?.guess() : existing?.schema.fields);
  if (!fields?.length) invalid('No schema specified on job or table.');
  const partitioned = config.timePartitioning?.field ?? config.rangePartitioning?.field ?? [];
  for (const name of [partitioned, config.clustering?.fields ?? []].flat()) {
    if (!fields.some((field) => field.name === name)) invalid(`The field ${name} cannot be found in the schema.`);
  }
  if (!existing || config.writeDisposition === 'WRITE_TRUNCATE') return fields;
  const added = fields.filter(({ name, type }) => {
    const before = existing.schema.fields.find((field) => field.name === name);
    if (before && before.type !== type) invalid(`Provided Schema does not match Table. Field ${name} has changed type`);
    return !before;
  });
  if (added[0] && !config.schemaUpdateOptions?.includes('ALLOW_FIELD_ADDITION')) {
    invalid(`Provided Schema does not match Table. Cannot add fields (field: ${added[0].name})`);
  }
  return [...existing.schema.fields, ...added];
}

/** Applies a load job whole or not at all, and adds each bad row to `problems`. */
export async function load(
  config: LoadConfig,
  { tables }: Dataset,
  database: PGlite,
  buckets: Buckets,
  problems: Problem[],
): Promise<object> {
  const {
    destinationTable,
    writeDisposition = 'WRITE_APPEND',
    timePartitioning,
    rangePartitioning,
    clustering,
  } = config;
  const { datasetId, tableId } = destinationTable;
  const name = `${quoted(datasetId)}.${quoted(tableId)}`;
  const existing = tables.get(tableId);
  if (!existing && config.createDisposition === 'CREATE_NEVER')
    throw new GoogleError(404, 'notFound', 'Not found: Table');
  if (existing && writeDisposition === 'WRITE_EMPTY' && (await database.query(`SELECT FROM ${name} LIMIT 1`)).rows[0]) {
    throw new GoogleError(409, 'duplicate', `Already Exists: Table ${datasetId}.${tableId}`);
  }
  const files = await readFiles(config, buckets);
  const fields = fieldsFor(config, existing, files[0]);
  const columns = fields.map(columnOf);
  const rows: Row[] = [];
  for (const { url, rows: reads } of files) {
    for (const read of reads) {
      try {
        rows.push(checkedRow(read(fields), fields, config));
      } catch (error) {
        problems.push({
          reason: 'invalid',
          location: url,
          message: `Error while reading data: ${(error as Error).message}`,
        });
      }
    }
  }
  if (problems.length > (config.maxBadRecords ?? 0)) {
    invalid('Error while reading data: too many errors, giving up. Please look into the errors[] collection.');
  }
  const cellsOf = (row: Row): (string | null)[] =>
    columns.map(({ name: column, type }) => {
      const value = row[column] as string | null;
      return value === null ? null : type === 'jsonb' ? (stringify(value) ?? null) : String(value);
    });
  await database.transaction(async (transaction) => {
    if (writeDisposition === 'WRITE_TRUNCATE') await transaction.exec(`DROP TABLE IF EXISTS ${name}`);
    const additions = columns.map((column) => `ADD COLUMN IF NOT EXISTS ${quoted(column.name)} ${column.type}`);
    await transaction.exec(`CREATE TABLE IF NOT EXISTS ${name} (); ALTER TABLE ${name} ${additions.join(', ')}`);
    if (writeDisposition === 'WRITE_TRUNCATE_DATA') await transaction.exec(`DELETE FROM ${name}`);
    await insertRows(transaction, name, columns, rows.map(cellsOf));
  });
  tables.set(tableId, { timePartitioning, rangePartitioning, clustering, ...existing, schema: { fields } });
  return { outputRows: String(rows.length), badRecords: String(problems.length) };
}
