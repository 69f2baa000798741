import { DynamoDB, paginateListTables, paginateScan } from '@aws-sdk/client-dynamodb';
import { paginateListObjectsV2, S3 } from '@aws-sdk/client-s3';
import pMap from 'p-map';
import { stack, unique } from './stack.js';

export const s3 = new S3(stack.aws);
export const dynamodb = new DynamoDB(stack.aws);

export async function putObjects(Bucket, objects) {
  await pMap(Object.entries(objects), ([Key, Body]) => s3.putObject({ Bucket, Key, Body: Buffer.from(Body) }), {
    concurrency: 4,
  });
}

/** A new bucket that holds `objects`, a map from key to content. */
export async function makeBucket(objects = {}) {
  const Bucket = unique('bucket');
  await s3.createBucket({ Bucket });
  await putObjects(Bucket, objects);
  return Bucket;
}

export async function listKeys(Bucket, Prefix = '') {
  const keys = [];
  for await (const { Contents = [] } of paginateListObjectsV2({ client: s3 }, { Bucket, Prefix })) {
    keys.push(...Contents.map(({ Key }) => Key));
  }
  return keys;
}

export async function readText(Bucket, Key) {
  return (await s3.getObject({ Bucket, Key })).Body.transformToString();
}

/** A new table. `keys` maps the partition key, and then the sort key, to their types. */
export async function makeTable(keys = { id: 'S' }, overrides = {}) {
  const { TableName = unique('table') } = overrides;
  const entries = Object.entries(keys);
  await dynamodb.createTable({
    TableName,
    KeySchema: entries.map(([AttributeName], at) => ({ AttributeName, KeyType: at === 0 ? 'HASH' : 'RANGE' })),
    AttributeDefinitions: entries.map(([AttributeName, AttributeType]) => ({ AttributeName, AttributeType })),
    BillingMode: overrides.ProvisionedThroughput ? 'PROVISIONED' : 'PAY_PER_REQUEST',
    ...overrides,
  });
  return TableName;
}

/** Every item, as raw attribute values, in the order of attribute `by`. */
export async function scanItems(TableName, by = 'id') {
  const items = [];
  for await (const { Items } of paginateScan({ client: dynamodb }, { TableName })) items.push(...Items);
  const keyOf = (item) => String(Object.values(item[by])[0]);
  return items.sort((left, right) => keyOf(left).localeCompare(keyOf(right), 'en', { numeric: true }));
}

/** The tables whose names contain `part`. */
export async function tablesLike(part) {
  const names = [];
  for await (const { TableNames } of paginateListTables({ client: dynamodb }, {})) names.push(...TableNames);
  return names.filter((name) => name.includes(part));
}
