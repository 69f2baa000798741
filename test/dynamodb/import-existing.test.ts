import { describe, expect, test } from 'vitest';
import { dynamodb, makeBucket, makeTable, scanItems, tablesLike } from '../support/aws.js';
import { awsError } from '../support/proxy.js';
import { deploy, failureOf } from '../support/stack.js';
import { csvOf, faultyAws, isWriteTo, itemLines, putsOf, tableOf } from './support.js';

const { proxy, env, importsOf } = await faultyAws();
const { drayage } = await deploy({ env });

const sourceOf = async (content, name = 'a.csv') => `s3://${await makeBucket({ [name]: content })}/${name}`;
const index = (key, more = {}) => ({
  IndexName: 'by-key',
  KeySchema: [{ AttributeName: key, KeyType: 'HASH' }],
  Projection: { ProjectionType: 'ALL' },
  ...more,
});
const capacity = (write) => ({ ProvisionedThroughput: { ReadCapacityUnits: 1, WriteCapacityUnits: write } });

describe.concurrent('importToExistingTable', () => {
  test('two runs at once replace and add items, and leave the others', async () => {
    const table = await makeTable();
    for (const id of ['1', '9'])
      await dynamodb.putItem({ TableName: table, Item: { id: { S: id }, old: { BOOL: true } } });
    const sources = await Promise.all([sourceOf(csvOf(2)), sourceOf(csvOf(2, 3))]);
    const results = await Promise.all(sources.map((source) => drayage.run('importToExistingTable', { source, table })));
    expect(results).toMatchObject([
      { itemsWritten: 2, tableArn: expect.stringMatching(`table/${table}$`) },
      { itemsWritten: 2 },
    ]);
    expect(await scanItems(table)).toEqual([
      ...['1', '2', '3', '4'].map((id) => ({ id: { S: id }, name: { S: `name ${id}` } })),
      { id: { S: '9' }, old: { BOOL: true } },
    ]);
    expect(await tablesLike(table)).toEqual([table]);
    expect((await importsOf(table)).map(({ TableArn }) => TableArn)).toEqual(
      Array(2).fill(expect.stringContaining(`table/tmp_${table}_`)),
    );
  });

  test('every type of value is copied exactly, under binary keys', async () => {
    const table = await makeTable({ id: 'B', at: 'N' });
    const item = {
      at: { N: '9007199254740993' },
      big: { N: '1.2345678901234567890123456789012345678' },
      sets: { L: [{ SS: ['a'] }, { NS: ['0.1'] }] },
      text: { S: '"\\\n😀' },
    };
    const source = await sourceOf(itemLines({ id: { B: 'AP8=' }, ...item }), 'a.json');
    await drayage.run('importToExistingTable', { source, table });
    expect(await scanItems(table)).toEqual([{ id: { B: Uint8Array.of(0, 255) }, ...item }]);
  });

  test("the temp table has no indexes, and a CSV column takes the type of the target's index key", async () => {
    const AttributeDefinitions = [
      { AttributeName: 'id', AttributeType: 'S' },
      { AttributeName: 'rank', AttributeType: 'N' },
    ];
    const table = await makeTable({ id: 'S' }, { AttributeDefinitions, GlobalSecondaryIndexes: [index('rank')] });
    await drayage.run('importToExistingTable', {
      source: await sourceOf('id,rank\na,2\n'),
      table,
      tempTablePrefix: 'scratch',
    });
    expect(await scanItems(table)).toEqual([{ id: { S: 'a' }, rank: { N: '2' } }]);
    const { input } = proxy.calls.find(
      (call) => call.action === 'ImportTable' && tableOf(call).startsWith(`scratch_${table}`),
    );
    expect(input.TableCreationParameters.GlobalSecondaryIndexes).toBeUndefined();
  });

  test('a missing target is refused before any import', async () => {
    const error = await failureOf(
      drayage.run('importToExistingTable', { source: await sourceOf(csvOf(1)), table: 'absent-table' }),
    );
    expect(error).toMatchObject({ type: 'TableNotFound', message: expect.stringContaining('absent-table') });
    expect(await importsOf('absent-table')).toEqual([]);
  });

  test('a copy over several segments and slices writes each item once', async () => {
    const table = await makeTable();
    const input = { source: await sourceOf(csvOf(2100)), table, maxWriteUnitsPerSecond: 600 };
    expect((await drayage.run('importToExistingTable', input)).itemsWritten).toBe(2100);
    const ids = proxy.calls
      .filter(isWriteTo(table))
      .flatMap(putsOf)
      .map(({ PutRequest }) => PutRequest.Item.id.S);
    expect([ids.length, new Set(ids).size]).toEqual([2100, 2100]);
    const scans = proxy.calls
      .filter((call) => call.action === 'Scan' && tableOf(call).includes(table))
      .map((call) => call.input);
    expect(new Set(scans.map(({ Segment }) => Segment)).size).toBe(3);
    expect(scans.every(({ ConsistentRead }) => ConsistentRead)).toBe(true);
    expect(scans.some(({ ExclusiveStartKey }) => ExclusiveStartKey)).toBe(true);
  });

  test('a copy that runs out of retries says how many items were written', async () => {
    const table = await makeTable();
    proxy.rule((call) => {
      const late = isWriteTo(table)(call) && putsOf(call).some(({ PutRequest }) => Number(PutRequest.Item.id.S) > 1050);
      return late ? awsError('InternalServerError', 500) : undefined;
    });
    const input = { source: await sourceOf(csvOf(100, 1001)), table, maxAttempts: 2 };
    const error = await failureOf(drayage.run('importToExistingTable', input));
    expect(error).toMatchObject({
      message: expect.stringContaining('50 of 100 items were written'),
      details: { itemsWritten: 50 },
    });
    expect([(await scanItems(table)).length, await tablesLike(table)]).toEqual([50, [table]]);
  });

  test.each([
    [{}, 'no cap: the table is on demand'],
    [capacity(100), 'at most 50 write units a second: half of the provisioned 100 of the table'],
    [capacity(1), 'at most 1 write units a second'],
    [
      { ...capacity(100), GlobalSecondaryIndexes: [index('id', capacity(9))] },
      'at most 4 write units a second: half of the provisioned 9 of index by-key',
    ],
  ])('the default rate leaves room (%#)', async (overrides, rate) => {
    const input = { source: await sourceOf(csvOf(1)), table: await makeTable({ id: 'S' }, overrides) };
    expect((await drayage.run('importToExistingTable', input)).rate).toContain(rate);
  });
});
