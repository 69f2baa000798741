// What an operation reads and writes, under OpenLineage's names for datasets.
import type { OperationName } from '../../operations/catalogue.js';
import { LOCATION_PATTERN, parseLocation } from '../../operations/location.js';
import type { RedshiftTarget } from '../../operations/redshift-fields.js';
import { describeTable } from '../dynamodb/client.js';
import { warehouseOf } from '../redshift/warehouse.js';
import type { ActivityContext } from '../runtime/context.js';

export interface Dataset {
  namespace: string;
  name: string;
}

/** The fields that name data. They mean the same in every operation that has them. */
export interface Places extends RedshiftTarget {
  source?: string | string[];
  prefix?: string;
  keys?: string[];
  destination?: string;
  table?: string;
  schema?: unknown;
}

function objectDatasets(urls: (string | string[] | undefined)[]): Dataset[] {
  return urls
    .flat()
    .filter((url): url is string => typeof url === 'string' && LOCATION_PATTERN.test(url))
    .map(parseLocation)
    .map(({ scheme, bucket, key }) => ({ namespace: `${scheme}://${bucket}`, name: key.replace(/\/$/, '') || '/' }));
}

async function tableDataset(
  operation: string,
  places: Places & { table: string },
  context: ActivityContext,
): Promise<Dataset> {
  const { table, connection, schema = 'public' } = places;
  if (operation.includes('BigQuery')) {
    const project = context.connections.find('google', connection)?.project;
    return { namespace: 'bigquery', name: project && table.split('.').length === 2 ? `${project}.${table}` : table };
  }
  if (operation.includes('Redshift')) {
    const { workgroup, cluster, database, region, aws } = warehouseOf(places, context);
    const where = region ?? (await context.connections.awsRegion(aws));
    return {
      namespace: `redshift://${cluster ?? workgroup}.${where}:5439`,
      name: `${database}.${String(schema)}.${table}`,
    };
  }
  // A table that does not exist yet has no ARN to take the account from.
  const arn = (await describeTable(places, context))?.TableArn;
  const namespace = arn?.split(':table/')[0] ?? `arn:aws:dynamodb:${await context.connections.awsRegion(connection)}`;
  return { namespace, name: `table/${table}` };
}

export async function datasetsOf(
  operation: OperationName,
  places: Places,
  context: ActivityContext,
): Promise<{ inputs: Dataset[]; outputs: Dataset[] }> {
  const { source, prefix, keys, destination, table } = places;
  const named = objectDatasets([source, prefix, keys]);
  const tables = table ? [await tableDataset(operation, { ...places, table }, context)] : [];
  if (destination) return { inputs: [...named, ...tables], outputs: objectDatasets([destination]) };
  return operation.startsWith('delete')
    ? { inputs: [], outputs: [...named, ...tables] }
    : { inputs: named, outputs: tables };
}
