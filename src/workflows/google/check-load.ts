import type { Destination } from '../../activities/google/datasets.js';
import { type BigQueryTable, parseBigQueryTable } from '../../operations/bigquery-names.js';
import type { BigQueryField } from '../../operations/bigquery-schema.js';
import type { Checked } from '../../operations/catalogue.js';
import { call } from '../runtime/call.js';
import { failure } from '../runtime/failure.js';
import type { Run } from '../runtime/run.js';
import { emptySource, WarehouseSource } from '../warehouse/source.js';

export type LoadInput = Checked<'loadBigQuery'>;

const MAX_SOURCE_URIS = 10_000;

export interface Load extends BigQueryTable, Omit<Destination, 'project'> {
  input: LoadInput;
  source: WarehouseSource;
  /** The given schema, else the table's. None if they are still to be found. */
  fields: BigQueryField[];
  /** Whether BigQuery reads the source's own files. */
  direct: boolean;
}

export function replaces({ writeDisposition }: LoadInput): boolean {
  return writeDisposition.startsWith('WRITE_TRUNCATE');
}

export function requireColumns(input: LoadInput, fields: BigQueryField[]): void {
  const { timePartitioning, rangePartitioning, clusterBy = [], maxOf } = input;
  const names = fields.map(({ name }) => name);
  const lacking = [timePartitioning?.field, rangePartitioning?.field, ...clusterBy, maxOf].find(
    (wanted) => wanted && !names.some((name) => name.toLowerCase() === wanted.toLowerCase()),
  );
  if (lacking) throw failure('UnknownColumn', `${input.table} has no column "${lacking}". It has ${names.join(', ')}.`);
}

async function schemaOf({ schema }: LoadInput, source: WarehouseSource): Promise<BigQueryField[] | undefined> {
  if (typeof schema !== 'string') return schema;
  return call('readBigQuerySchema', { url: schema, connection: source.connectionFor(schema) }, `Read ${schema}`);
}

function isDirect(input: LoadInput, source: WarehouseSource, fields: BigQueryField[]): boolean {
  const { objectCount, shards } = source.plan;
  if (!input.autodetect && !input.loadOptions) {
    // Parquet files carry exact types, so for a new table BigQuery's own reading is as good as ours.
    const isParquet = objectCount > 0 && shards.every(({ last: [, key] }) => /^[^*]*\.parquet$/i.test(key));
    const unshaped = fields.length === 0 && !input.mapping && !input.columns && !input.rows && !input.maxBadRows;
    return isParquet && unshaped && objectCount <= MAX_SOURCE_URIS && source.isInHomeStore;
  }
  source.requireHomeStore('`autodetect` or `loadOptions`');
  if (objectCount <= MAX_SOURCE_URIS) return objectCount > 0;
  const advice = 'Load it in parts, or without `autodetect` and `loadOptions`.';
  throw failure('LimitExceeded', `The source has ${objectCount} files, and a job takes ${MAX_SOURCE_URIS}. ${advice}`);
}

/** Everything that can be found wrong before a row is staged or a job is started. */
export async function checkLoad(input: LoadInput, run: Run): Promise<Load> {
  const { connection, location } = input;
  const table = parseBigQueryTable(input.table);
  const destination = await call('describeBigQueryTable', { ...table, location, connection }, `Look up ${input.table}`);
  const { existing } = destination;
  if (!existing && input.createDisposition === 'CREATE_NEVER') {
    throw failure('TableNotFound', `There is no table ${input.table}, and \`createDisposition\` is CREATE_NEVER.`);
  }
  if (existing?.hasRows && input.writeDisposition === 'WRITE_EMPTY' && !table.partition) {
    throw failure(
      'TableNotEmpty',
      `${input.table} holds rows. Set \`writeDisposition\` to WRITE_APPEND or WRITE_TRUNCATE.`,
    );
  }
  const source = await WarehouseSource.list(run, input, { scheme: 'gs://', connection });
  if (source.plan.bytes === 0 && replaces(input) && !input.allowEmpty) throw emptySource(input.table);

  // A table's types are never guessed anew, so they cannot drift from run to run.
  const fields = (await schemaOf(input, source)) ?? existing?.fields ?? [];
  const direct = isDirect(input, source, fields);
  const settled = fields.length > 0 && !input.addColumns;
  if (settled) requireColumns(input, fields);
  if (!direct) await source.checkHead(settled ? fields.map(({ name }) => name) : undefined, input.ignoreUnknownValues);
  return { ...table, ...destination, input, source, fields, direct };
}
