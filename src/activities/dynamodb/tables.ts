import { CreateTableCommand, DeleteTableCommand, type TableDescription } from '@aws-sdk/client-dynamodb';
import { ignoring } from '../../connections/aws-errors.js';
import type { TableDefinition } from '../../operations/dynamodb-table.js';
import { DrayageError } from '../../operations/errors.js';
import type { ActivityContext } from '../runtime/context.js';
import { describeTable, dynamoDbClient, explainingDynamoDb, type TableRef } from './client.js';
import { creationParameters, describeShape } from './table-shape.js';

/** How far a table has come. `waitingFor` is absent once it is as asked. */
export interface TableStep {
  waitingFor?: string | undefined;
  /** Whether this call created or deleted it. */
  changed: boolean;
  tableArn?: string | undefined;
}

export function refuseOtherShape(table: TableDescription, name: string, definition: TableDefinition): void {
  const present = describeShape(table);
  const lacking = describeShape(creationParameters(name, definition)).filter((part) => !present.includes(part));
  if (lacking.length === 0) return;
  const message = `Table ${name} exists with ${present.join(', ')}, and not with ${lacking.join(', ')}.`;
  throw new DrayageError('TableExists', `${message} Choose another name, or describe it as it is.`);
}

/** One step toward a table that exists and is ready. */
export async function ensureTable(
  input: TableRef & { definition: TableDefinition },
  context: ActivityContext,
): Promise<TableStep> {
  const { table: name, definition } = input;
  let table = await describeTable(input, context);
  const changed = !table;
  if (!table) {
    const client = await dynamoDbClient(input, context);
    const created = await client
      .send(new CreateTableCommand(creationParameters(name, definition)))
      .catch(ignoring('ResourceInUseException'))
      .catch(explainingDynamoDb(`create table ${name}`));
    table = created?.TableDescription;
  }
  if (!table) return { changed: false, waitingFor: 'another creation of it' };
  if (table.TableStatus === 'DELETING') return { changed, waitingFor: 'the old table to go' };
  refuseOtherShape(table, name, definition);
  const building = table.GlobalSecondaryIndexes?.some(({ IndexStatus }) => IndexStatus === 'CREATING');
  const ready = ['ACTIVE', 'UPDATING'].includes(table.TableStatus ?? '') && !building;
  return { changed, tableArn: table.TableArn, waitingFor: ready ? undefined : 'it to become active' };
}

/** One step toward a table that is gone. */
export async function dropTable(ref: TableRef, context: ActivityContext): Promise<TableStep> {
  const table = await describeTable(ref, context);
  if (!table) return { changed: false };
  if (table.DeletionProtectionEnabled) {
    throw new DrayageError('TableProtected', `Table ${ref.table} has deletion protection. Switch that off first.`);
  }
  if (table.TableStatus === 'DELETING') return { changed: false, waitingFor: 'DynamoDB to delete it' };
  const client = await dynamoDbClient(ref, context);
  const accepted = await client
    .send(new DeleteTableCommand({ TableName: ref.table }))
    .catch(ignoring('ResourceInUseException', 'ResourceNotFoundException'))
    .catch(explainingDynamoDb(`delete table ${ref.table}`));
  if (!accepted) return { changed: false, waitingFor: `it to leave ${table.TableStatus}` };
  return { changed: true, waitingFor: (await describeTable(ref, context)) && 'DynamoDB to delete it' };
}
