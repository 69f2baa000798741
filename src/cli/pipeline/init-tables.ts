import { explaining, ignoring } from '../../connections/aws-errors.js';
import { type OutputOptions, print, table } from '../output.js';
import { openTables } from './sources.js';

const WAIT = { maxWaitTime: 300, minDelay: 1, maxDelay: 5 };

export async function initTables(options: OutputOptions & { config?: string }): Promise<void> {
  const { CreateTableCommand, DynamoDBClient, waitUntilTableExists } = await import('@aws-sdk/client-dynamodb');
  const { tables, connections } = await openTables(options.config);
  const client = await connections.aws('dynamodb', tables.connection, (settings) => new DynamoDBClient(settings));
  const create = async (TableName: string, ...keys: string[]): Promise<{ table: string; created: boolean }> => {
    const command = new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      KeySchema: keys.map((AttributeName, at) => ({ AttributeName, KeyType: at === 0 ? 'HASH' : 'RANGE' })),
      AttributeDefinitions: keys.map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
    });
    const made = await client
      .send(command)
      .catch(ignoring('ResourceInUseException'))
      .catch(explaining(`create table ${TableName}`));
    await waitUntilTableExists({ client, ...WAIT }, { TableName });
    return { table: TableName, created: made !== undefined };
  };
  const done = await Promise.all([
    create(tables.scheduler, 'schedule_id'),
    create(tables.job, 'job_type', 'job_id'),
    create(tables.task, 'task_id'),
  ]);
  await print(
    done,
    options,
    table(done.map(({ table: name, created }) => [name, created ? 'created' : 'already there'])),
  );
}
