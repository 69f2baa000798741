// Between our table definitions and DynamoDB's.
import type * as ddb from '@aws-sdk/client-dynamodb';
import type { KeyAttribute, TableDefinition } from '../../operations/dynamodb-table.js';
import type { TableKeys } from '../../records/types.js';

interface Keyed {
  partitionKey: KeyAttribute;
  sortKey?: KeyAttribute | undefined;
}

function keySchema({ partitionKey, sortKey }: Keyed): ddb.KeySchemaElement[] {
  const hash = { AttributeName: partitionKey.name, KeyType: 'HASH' } as const;
  return sortKey ? [hash, { AttributeName: sortKey.name, KeyType: 'RANGE' }] : [hash];
}

function throughput(capacity: TableDefinition['provisioned']): ddb.ProvisionedThroughput | undefined {
  return capacity && { ReadCapacityUnits: capacity.read, WriteCapacityUnits: capacity.write };
}

function index(definition: Keyed & { name: string; projection: string | string[] }): ddb.LocalSecondaryIndex {
  const { name, projection } = definition;
  return {
    IndexName: name,
    KeySchema: keySchema(definition),
    Projection: Array.isArray(projection)
      ? { ProjectionType: 'INCLUDE', NonKeyAttributes: projection }
      : { ProjectionType: projection as ddb.ProjectionType },
  };
}

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

export function creationParameters(
  table: string,
  definition: TableDefinition,
): ddb.CreateTableInput & ddb.TableCreationParameters {
  const {
    partitionKey,
    provisioned,
    maxOnDemand,
    globalIndexes,
    localIndexes = [],
    encryption,
    tags = {},
  } = definition;
  const locals = localIndexes.map((local) => ({ ...local, partitionKey }));
  const keys = [definition, ...globalIndexes, ...locals].flatMap((keyed) =>
    [keyed.partitionKey, keyed.sortKey ?? []].flat(),
  );
  const types = new Map(keys.map(({ name, type }) => [name, type]));
  return {
    TableName: table,
    KeySchema: keySchema(definition),
    AttributeDefinitions: [...types].map(([AttributeName, AttributeType]) => ({ AttributeName, AttributeType })),
    BillingMode: provisioned ? 'PROVISIONED' : 'PAY_PER_REQUEST',
    ProvisionedThroughput: throughput(provisioned),
    OnDemandThroughput: maxOnDemand && {
      MaxReadRequestUnits: maxOnDemand.read,
      MaxWriteRequestUnits: maxOnDemand.write,
    },
    GlobalSecondaryIndexes: unlessEmpty(
      globalIndexes.map((global) => ({
        ...index(global),
        ProvisionedThroughput: throughput(global.provisioned ?? provisioned),
      })),
    ),
    LocalSecondaryIndexes: unlessEmpty(locals.map(index)),
    SSESpecification: encryption && { Enabled: true, SSEType: 'KMS', KMSMasterKeyId: encryption.kmsKeyId },
    Tags: unlessEmpty(Object.entries(tags).map(([Key, Value]) => ({ Key, Value }))),
  };
}

type Shaped = Pick<ddb.TableDescription, 'AttributeDefinitions' | 'KeySchema'> & {
  GlobalSecondaryIndexes?:
    { IndexName?: string | undefined; KeySchema?: ddb.KeySchemaElement[] | undefined }[] | undefined;
  LocalSecondaryIndexes?: Shaped['GlobalSecondaryIndexes'];
};

function indexesOf(table: Shaped): NonNullable<Shaped['GlobalSecondaryIndexes']> {
  return [...(table.GlobalSecondaryIndexes ?? []), ...(table.LocalSecondaryIndexes ?? [])];
}

function attributesOf(table: Shaped, schema: ddb.KeySchemaElement[] = []): NonNullable<TableKeys['indexKeys']> {
  return schema.map(({ AttributeName: name = '', KeyType }) => ({
    name,
    type: table.AttributeDefinitions?.find(({ AttributeName }) => AttributeName === name)?.AttributeType ?? 'S',
    role: KeyType === 'HASH' ? 'partition' : 'sort',
  }));
}

/** The keys of a table that exists, or of one about to be created. */
export function keysOf(table: Shaped): TableKeys {
  const primary = attributesOf(table, table.KeySchema);
  const [partitionKey, sortKey] = ['partition', 'sort'].map((wanted) => {
    return primary.filter(({ role }) => role === wanted).map(({ name, type }) => ({ name, type }))[0];
  });
  if (!partitionKey) throw new Error('DynamoDB described a table with no partition key.');
  const indexKeys = indexesOf(table).flatMap(({ KeySchema }) => attributesOf(table, KeySchema));
  return { partitionKey, ...(sortKey && { sortKey }), indexKeys };
}

/** A table's keys and indexes in words, one entry each, to compare and to show. */
export function describeShape(table: Shaped): string[] {
  const inWords = (schema?: ddb.KeySchemaElement[]): string =>
    attributesOf(table, schema)
      .map(({ name, type }) => `${name} (${type})`)
      .join(' + ');
  const indexes = indexesOf(table).map(({ IndexName, KeySchema }) => `index ${IndexName} on ${inWords(KeySchema)}`);
  return [`key ${inWords(table.KeySchema)}`, ...indexes];
}
