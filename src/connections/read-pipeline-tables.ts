import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocumentClient, paginateScan } from '@aws-sdk/lib-dynamodb';
import { isSafeNumber } from 'lossless-json';
import type { Item } from '../pipelines/tables/attributes.js';
import type { TableItems } from '../pipelines/tables/items.js';
import { explaining } from './aws-errors.js';
import type { Connections } from './connections.js';
import type { PipelineTables } from './pipeline-schema.js';

const wrapNumbers = (digits: string): number | string => (isSafeNumber(digits) ? Number(digits) : digits);

export function pipelineTablesClient(
  { connection }: PipelineTables,
  connections: Connections,
): Promise<DynamoDBDocumentClient> {
  return connections.aws('dynamodb-documents', connection, (settings) =>
    DynamoDBDocumentClient.from(new DynamoDBClient(settings), { unmarshallOptions: { wrapNumbers } }),
  );
}

/** Every item of the three tables. A table that cannot be read is an error, never an empty one. */
export async function readPipelineTables(tables: PipelineTables, connections: Connections): Promise<TableItems> {
  const client = await pipelineTablesClient(tables, connections);
  const scan = async (TableName: string): Promise<Item[]> => {
    const pages = await Array.fromAsync(paginateScan({ client }, { TableName, ConsistentRead: true }));
    return pages.flatMap(({ Items = [] }) => Items);
  };
  const read = (table: string): Promise<Item[]> => {
    const missing = 'there is no such table in this account and region. `dray pipeline init-tables` creates it.';
    return scan(table).catch(
      explaining(`read table ${table}`, { ResourceNotFoundException: ['TableNotFound', missing] }),
    );
  };
  const [schedules, jobs, tasks] = await Promise.all([read(tables.scheduler), read(tables.job), read(tables.task)]);
  return { settings: tables, schedules, jobs, tasks };
}
