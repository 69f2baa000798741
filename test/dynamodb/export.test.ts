import { describe, expect, test } from 'vitest';
import { dynamodb, listKeys, makeBucket, makeTable, scanItems } from '../support/aws.js';
import { awsError } from '../support/proxy.js';
import { deploy, eventually, failureOf } from '../support/stack.js';
import { faultyAws, tableOf } from './support.js';

const { proxy, env } = await faultyAws();
const { drayage } = await deploy({ env });

const ITEMS = [
  { id: { S: '1' }, n: { N: '9007199254740993' }, d: { N: '1.2345678901234567890123456789012345678' } },
  {
    id: { S: '2' },
    set: { SS: ['a'] },
    numbers: { NS: ['7'] },
    blob: { B: Uint8Array.of(0, 255) },
    none: { NULL: true },
  },
  { id: { S: '3' }, n: { S: '007' }, deep: { M: { list: { L: [{ BOOL: true }, { S: '' }] } } } },
  ...Array.from({ length: 20 }, (_, at) => ({ id: { S: `${at + 4}` } })),
];

async function prepare(objects) {
  const [bucket, table] = await Promise.all([makeBucket(objects), makeTable()]);
  await dynamodb.batchWriteItem({ RequestItems: { [table]: ITEMS.map((Item) => ({ PutRequest: { Item } })) } });
  return { bucket, table, input: { table, destination: `s3://${bucket}/out/` } };
}

async function loadedBack(source) {
  const table = await makeTable();
  expect((await drayage.run('loadIntoTable', { source, table })).duplicates).toBe(0);
  return scanItems(table);
}

describe.concurrent('exportTable', () => {
  test.each([{}, { compression: 'gzip' }, { format: 'jsonl' }, { format: 'parquet' }])(
    '%j loads back to equal items',
    async (options) => {
      const { input } = await prepare();
      const { itemsWritten, destination } = await drayage.run('exportTable', { ...input, ...options });
      expect(itemsWritten).toBe(ITEMS.length);
      expect(await loadedBack(destination)).toEqual(ITEMS);
    },
  );

  test('a segment that takes several files loses nothing', async () => {
    const { table, input } = await prepare();
    proxy.rule((call) =>
      call.action === 'Scan' && tableOf(call) === table ? call.forward({ ...call.input, Limit: 5 }) : undefined,
    );
    const result = await drayage.run('exportTable', { ...input, segments: 1, maxReadUnitsPerSecond: 20 });
    expect(result.objectCount).toBe(5);
    expect(await loadedBack(result.destination)).toEqual(ITEMS);
  });

  test('a second export is refused, unless it replaces the first', async () => {
    const { input } = await prepare();
    await drayage.run('exportTable', input);
    expect((await failureOf(drayage.run('exportTable', input))).type).toBe('DestinationExists');
    const filter = { expression: '#id = :id', names: { '#id': 'id' }, values: { ':id': { S: '1' } } };
    await drayage.run('exportTable', { ...input, replace: true, filter });
    expect(await loadedBack(input.destination)).toEqual([ITEMS[0]]);
  });

  test("it never replaces someone else's files", async () => {
    const { input } = await prepare({ 'out/mine.json': '{}' });
    expect((await failureOf(drayage.run('exportTable', { ...input, replace: true }))).message).toContain('mine.json');
  });

  test('a failed export leaves no part of itself', async () => {
    const { bucket, table, input } = await prepare();
    proxy.rule(async (call) => {
      if (call.action !== 'Scan' || tableOf(call) !== table || call.input.Segment > 0) return undefined;
      await eventually(async () => (await listKeys(bucket)).length).toBeGreaterThan(0);
      return awsError('AccessDeniedException');
    });
    expect((await failureOf(drayage.run('exportTable', input))).type).toBe('AccessDenied');
    expect(await listKeys(bucket)).toEqual([]);
  });

  test('a point-in-time export needs recovery switched on, and loads back', async () => {
    const { table, input } = await prepare();
    const export_ = (pointInTime) => drayage.run('exportTable', { ...input, pointInTime });
    expect((await failureOf(export_(true))).type).toBe('RecoveryOff');
    expect((await failureOf(export_('2999-01-01T00:00:00Z'))).message).toContain('future');
    await dynamodb.updateContinuousBackups({
      TableName: table,
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
    });
    const result = await export_(true);
    expect(result).toMatchObject({ itemsWritten: ITEMS.length, exportArn: expect.stringContaining(table) });
    expect(await loadedBack(result.destination)).toEqual(ITEMS);
  });
});
