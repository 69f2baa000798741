import { DescribeTableCommand, DynamoDBClient, type TableDescription } from '@aws-sdk/client-dynamodb';
import { errorCode, explaining, ignoring, type PermanentErrors } from '../../connections/aws-errors.js';
import type { ActivityContext } from '../runtime/context.js';

export interface TableRef {
  table: string;
  connection?: string | undefined;
}

export function dynamoDbClient(
  { connection }: Pick<TableRef, 'connection'>,
  context: ActivityContext,
): Promise<DynamoDBClient> {
  return context.connections.aws('dynamodb', connection, (settings) => new DynamoDBClient(settings));
}

/** A `catch` handler for DynamoDB calls; see `explainAwsError`. */
export function explainingDynamoDb(doing: string, permanent?: PermanentErrors): (error: unknown) => never {
  return explaining(doing, {
    ResourceNotFoundException: ['TableNotFound', 'there is no such table in this account and region.'],
    ItemCollectionSizeLimitExceededException: ['InvalidRequest', 'a partition has outgrown its local indexes (10 GB).'],
    ...permanent,
  });
}

export async function describeTable(ref: TableRef, context: ActivityContext): Promise<TableDescription | undefined> {
  const client = await dynamoDbClient(ref, context);
  const described = await client
    .send(new DescribeTableCommand({ TableName: ref.table }), { abortSignal: context.signal })
    .catch(ignoring('ResourceNotFoundException'))
    .catch(explainingDynamoDb(`describe table ${ref.table}`));
  return described?.Table;
}

const THROTTLING = new Set(['ProvisionedThroughputExceededException', 'ThrottlingException', 'RequestLimitExceeded']);

export function isThrottling(error: unknown): boolean {
  return THROTTLING.has(errorCode(error));
}
