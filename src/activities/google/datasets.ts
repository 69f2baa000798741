import type { DatasetResource, TableMetadata } from '@google-cloud/bigquery';
import { bigQueryClient } from '../../connections/google.js';
import { explainingGoogle, ignoringStatus } from '../../connections/google-errors.js';
import { type BigQueryTable, DATASET_NAME } from '../../operations/bigquery-names.js';
import { type BigQueryField, bigQueryFields } from '../../operations/bigquery-schema.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import { validate } from '../../operations/validate.js';
import type { ActivityContext } from '../runtime/context.js';
import { readSettings } from '../warehouse/objects.js';

interface DatasetRef {
  project?: string | undefined;
  dataset: string;
  /** Where it must be. */
  location?: string | undefined;
  connection?: string | undefined;
}

export interface Destination {
  project: string;
  location: string;
  /** Absent if there is no such table. */
  existing?: { fields: BigQueryField[]; hasRows: boolean } | undefined;
}

async function locationOf(
  { project, dataset, location, connection }: DatasetRef,
  context: ActivityContext,
): Promise<string | undefined> {
  const client = await bigQueryClient(context.connections, connection);
  const answer = await client
    .dataset(dataset, { projectId: project })
    .getMetadata()
    .catch(ignoringStatus(404))
    .catch(explainingGoogle(`look up dataset ${dataset}`));
  const found = (answer?.[0] as DatasetResource | undefined)?.location;
  if (!found || !location || found.toLowerCase() === location.toLowerCase()) return found;
  throw new DrayageError('WrongLocation', `Dataset ${dataset} is in ${found}, not ${location}, and cannot be moved.`);
}

export async function createBigQueryDataset(
  input: Checked<'createBigQueryDataset'>,
  context: ActivityContext,
): Promise<Result<'createBigQueryDataset'>> {
  const { location, description, labels, connection } = input;
  const [, project, dataset = ''] = DATASET_NAME.exec(input.dataset) ?? [];
  const ref = { project, dataset, location, connection };
  // Looking first lets a worker that may not create datasets get past one that exists.
  const existing = await locationOf(ref, context);
  if (existing) return { location: existing, created: false };
  const client = await bigQueryClient(context.connections, connection);
  const created = await client
    .createDataset(dataset, { projectId: project, location, description, labels })
    .catch(ignoringStatus(409))
    .catch(
      explainingGoogle(`create dataset ${input.dataset}`, { 404: ['ProjectNotFound', 'there is no such project.'] }),
    );
  const found = await locationOf(ref, context);
  if (!found) throw new Error(`Dataset ${input.dataset} does not show yet.`);
  return { location: found, created: created !== undefined };
}

export async function describeBigQueryTable(
  ref: DatasetRef & BigQueryTable,
  context: ActivityContext,
): Promise<Destination> {
  const client = await bigQueryClient(context.connections, ref.connection);
  const { project = client.projectId, dataset, table } = ref;
  const location = await locationOf(ref, context);
  if (!location) {
    throw new DrayageError(
      'DatasetNotFound',
      `There is no dataset ${project}.${dataset}. createBigQueryDataset makes one.`,
    );
  }
  const answer = await client
    .dataset(dataset, { projectId: project })
    .table(table)
    .getMetadata()
    .catch(ignoringStatus(404))
    .catch(explainingGoogle(`look up table ${dataset}.${table}`));
  const found = answer?.[0] as (TableMetadata & { schema?: { fields?: BigQueryField[] } }) | undefined;
  return {
    project,
    location,
    existing: found && { fields: found.schema?.fields ?? [], hasRows: Number(found.numRows) > 0 },
  };
}

/** The object holds a list of fields, bare or under `fields`. */
export async function readBigQuerySchema(
  input: { url: string; connection?: string | undefined },
  context: ActivityContext,
): Promise<BigQueryField[]> {
  const content = await readSettings(input.url, input, context);
  return validate(
    bigQueryFields,
    (content as { fields?: unknown } | null)?.fields ?? content,
    `The schema ${input.url}`,
  );
}
