import { expect, test } from 'vitest';
import { dynamodb, makeTable, tablesLike } from '../support/aws.js';
import { jsonAnswer, startProxy } from '../support/proxy.js';
import { deploy, failureOf, stack, unique } from '../support/stack.js';

const proxy = await startProxy(stack.aws.endpoint);
const { drayage } = await deploy({ env: { AWS_ENDPOINT_URL: proxy.url } });

test('createTable and deleteTable can each be repeated', async () => {
  const table = unique('table');
  const input = {
    table,
    partitionKey: 'id',
    sortKey: { name: 'at', type: 'N' },
    provisioned: { read: 3, write: 4 },
    globalIndexes: [{ name: 'by-owner', partitionKey: { name: 'owner', type: 'B' }, projection: ['note'] }],
    localIndexes: [{ name: 'by-size', sortKey: { name: 'size', type: 'N' } }],
  };
  expect(await drayage.run('createTable', input)).toEqual({ tableArn: expect.stringContaining(table), created: true });
  expect(await drayage.run('createTable', input)).toMatchObject({ created: false });
  expect((await dynamodb.describeTable({ TableName: table })).Table).toMatchObject({
    KeySchema: [{ AttributeName: 'id' }, { AttributeName: 'at' }],
    GlobalSecondaryIndexes: [
      { ProvisionedThroughput: { WriteCapacityUnits: 4 }, Projection: { NonKeyAttributes: ['note'] } },
    ],
    LocalSecondaryIndexes: [{ IndexName: 'by-size' }],
  });
  expect(await drayage.run('deleteTable', { table })).toEqual({ deleted: true });
  expect(await drayage.run('deleteTable', { table })).toEqual({ deleted: false });
  expect(await tablesLike(table)).toEqual([]);
});

test('createTable refuses a table of that name with another key', async () => {
  const table = await makeTable({ id: 'N' });
  const error = await failureOf(drayage.run('createTable', { table, partitionKey: 'id' }));
  expect(error).toMatchObject({ type: 'TableExists', message: expect.stringContaining('key id (N)') });
});

test('createTable waits until the table is active, or until its timeout', async () => {
  const table = await makeTable();
  let creatingFor = 3;
  proxy.rule(async ({ action, input, forward }) => {
    if (action !== 'DescribeTable' || input.TableName !== table || creatingFor-- <= 0) return undefined;
    return jsonAnswer({ Table: { ...JSON.parse((await forward()).body).Table, TableStatus: 'CREATING' } });
  });
  await drayage.run('createTable', { table, partitionKey: 'id' });
  expect(creatingFor).toBe(-1);
  creatingFor = Infinity;
  const error = await failureOf(drayage.run('createTable', { table, partitionKey: 'id', timeout: '1s' }));
  expect(error.type).toBe('Timeout');
});

test('deleteTable leaves a protected table, and says why', async () => {
  const table = await makeTable({ id: 'S' }, { DeletionProtectionEnabled: true });
  expect(await failureOf(drayage.run('deleteTable', { table }))).toMatchObject({ type: 'TableProtected' });
  expect(await tablesLike(table)).toEqual([table]);
});
