import { describe, expect, test } from 'vitest';
import {
  dynamodb,
  listKeys,
  makeBucket,
  makeTable,
  putObjects,
  readText,
  scanItems,
  tablesLike,
} from '../support/aws.js';
import { awsError, gate, jsonAnswer } from '../support/proxy.js';
import { deploy, eventually, failureOf, unique } from '../support/stack.js';
import { csvOf, faultyAws, fixture, isWriteTo, putsOf, tableOf } from './support.js';

const { proxy, env } = await faultyAws();
const { drayage, dray } = await deploy({ env });

async function prepare(content, keys, name = 'a.csv') {
  const [bucket, table] = await Promise.all([makeBucket({ [name]: content }), makeTable(keys)]);
  return { bucket, table, input: { source: `s3://${bucket}/${name}`, table } };
}

/** Takes a table's writes in place of moto, which is too slow for large loads, and keeps their ids in order. */
function absorb(table, onWrite) {
  const ids = [];
  proxy.rule(async (call) => {
    if (!isWriteTo(table)(call)) return undefined;
    await onWrite?.(ids);
    ids.push(...putsOf(call).map(({ PutRequest }) => PutRequest.Item.id.S));
    return jsonAnswer({ UnprocessedItems: {} });
  });
  return ids;
}

describe.concurrent('loadIntoTable', () => {
  test("types a spreadsheet's file, and only reads from S3", async () => {
    const { bucket, table, input } = await prepare(fixture('title-and-semicolons.csv'));
    const result = await drayage.run('loadIntoTable', {
      ...input,
      columns: { price: 'number' },
      decimalSeparator: ',',
    });
    expect(result).toMatchObject({ itemsWritten: 2, duplicates: 0, rejected: 0 });
    const rows = (await scanItems(table)).map(({ price, zip }) => [Number(price.N), zip.S]);
    expect(rows).toEqual([
      [1.5, '00123'],
      [1234.5, '04567'],
    ]);
    const methods = proxy.calls.filter(({ url }) => url.includes(bucket)).map(({ method }) => method);
    expect(new Set(methods)).toEqual(new Set(['HEAD', 'GET']));
  });

  test('the last row of a key wins, and is counted', async () => {
    const { table, input } = await prepare('id,v\n1,a\n2,b\n1,c\n');
    expect(await drayage.run('loadIntoTable', input)).toMatchObject({ itemsWritten: 2, duplicates: 1 });
    expect((await scanItems(table)).map(({ v }) => v.S)).toEqual(['c', 'b']);
  });

  test('one bad row near the end means no write and no new table', async () => {
    const { input } = await prepare(`${csvOf(3000)}x,y,z\n`);
    const table = unique('table');
    const error = await failureOf(
      drayage.run('loadIntoTable', { ...input, table, createTable: { partitionKey: 'id' } }),
    );
    expect(error).toMatchObject({ type: 'BadRows', message: expect.stringContaining('a.csv, line 3002') });
    expect(await tablesLike(table)).toEqual([]);
  });

  test('maxBadRows sets rows aside in a file that stays', async () => {
    const { bucket, input } = await prepare(fixture('one-long-row.csv'));
    const result = await drayage.run('loadIntoTable', { ...input, maxBadRows: 1 });
    expect(result).toMatchObject({ itemsWritten: 2, rejected: 1 });
    const [key] = await listKeys(bucket, result.rejects.slice(`s3://${bucket}/`.length));
    expect(JSON.parse(await readText(bucket, key))).toMatchObject({ line: 3, row: '2,b,extra' });
  });

  test('it can create the table, with a local index', async () => {
    const { input } = await prepare('id,at,size\na,1,20\n');
    const table = unique('table');
    const localIndexes = [{ name: 'by-size', sortKey: { name: 'size', type: 'N' } }];
    await drayage.run('loadIntoTable', {
      ...input,
      table,
      createTable: { partitionKey: 'id', sortKey: { name: 'at', type: 'N' }, localIndexes },
    });
    expect(await scanItems(table)).toEqual([{ id: { S: 'a' }, at: { N: '1' }, size: { N: '20' } }]);
    expect((await dynamodb.describeTable({ TableName: table })).Table.LocalSecondaryIndexes).toHaveLength(1);
  });

  test('a dry run shows the layout, the first items and the cost', async () => {
    const { table, input } = await prepare('id;n\n1;2\n');
    expect(await drayage.dryRun('loadIntoTable', { ...input, columns: { n: 'number' } })).toMatchObject({
      layout: { format: 'csv', delimiter: ';' },
      items: [{ id: { S: '1' }, n: { N: '2' } }],
      estimatedWriteUnits: 1,
    });
    expect(await scanItems(table)).toEqual([]);
  });

  test('unprocessed items are sent again', async () => {
    const rows = ['a,b', 'b,a', ...Array.from({ length: 23 }, (_, at) => `k,${at}`)];
    const { table, input } = await prepare(`id,at\n${rows.join('\n')}`, { id: 'S', at: 'S' });
    let refusals = 2;
    proxy.rule(async (call) => {
      if (!isWriteTo(table)(call) || refusals-- <= 0) return undefined;
      const puts = putsOf(call);
      if (puts.length > 10) await call.forward({ RequestItems: { [table]: puts.slice(10) } });
      return jsonAnswer({ UnprocessedItems: { [table]: puts.slice(0, 10) } });
    });
    expect((await drayage.run('loadIntoTable', input)).itemsWritten).toBe(25);
    expect(await scanItems(table)).toHaveLength(25);
    expect(proxy.calls.filter(isWriteTo(table)).map((call) => putsOf(call).length)).toEqual([25, 10, 10]);
  });

  test('throttling slows it and loses nothing', async () => {
    const { table, input } = await prepare(csvOf(200));
    let refusals = 40;
    proxy.rule((call) =>
      isWriteTo(table)(call) && refusals-- > 0 ? awsError('ProvisionedThroughputExceededException') : undefined,
    );
    expect((await drayage.run('loadIntoTable', { ...input, maxAttempts: 1 })).itemsWritten).toBe(200);
    expect(await scanItems(table)).toHaveLength(200);
  });

  test("an on-demand table's maximum sets the default rate", async () => {
    const { table, input } = await prepare(csvOf(1));
    proxy.rule(async (call) => {
      if (call.action !== 'DescribeTable' || tableOf(call) !== table) return undefined;
      const { Table } = JSON.parse((await call.forward()).body);
      return jsonAnswer({
        Table: { ...Table, OnDemandThroughput: { MaxReadRequestUnits: -1, MaxWriteRequestUnits: 80 } },
      });
    });
    expect((await drayage.run('loadIntoTable', input)).rate).toBe(
      'at most 40 write units a second: half of the maximum 80 of the table',
    );
  });

  test('the cap counts kilobytes, holds across slices, and can be raised', async () => {
    const { table, input } = await prepare(csvOf(3000).replaceAll(',name ', `,${'x'.repeat(1500)}`));
    const ids = absorb(table);
    const startedAt = Date.now();
    const run = await drayage.start('loadIntoTable', { ...input, maxWriteUnitsPerSecond: 20 });
    await eventually(() => ids.length).toBeGreaterThan(30);
    expect(ids.length * 2).toBeLessThanOrEqual(((Date.now() - startedAt) / 1000) * 20 + 4);
    expect(await run.progress()).toMatchObject({ total: 3000, note: expect.stringContaining('at most 20') });
    expect((await failureOf(run.setMaxWriteUnitsPerSecond(0))).type).toBe('InvalidInput');
    expect((await dray(['rate', run.id, '50000'])).exitCode).toBe(0);
    expect(await run.result()).toMatchObject({ itemsWritten: 3000, rate: expect.stringContaining('50000') });
    expect(ids).toHaveLength(3000);
  });

  test('sorted input is written out of order', async () => {
    const { table, input } = await prepare(csvOf(1000));
    const ids = absorb(table);
    await drayage.run('loadIntoTable', input);
    const tenths = new Set(ids.slice(0, 100).map((id) => Math.ceil(id / 100)));
    expect(tenths.size).toBe(10);
  });

  test('cancel stops the writes and reports them', async () => {
    const { table, input } = await prepare(csvOf(10_000));
    const ids = absorb(table);
    const run = await drayage.start('loadIntoTable', { ...input, maxWriteUnitsPerSecond: 300 });
    await eventually(() => ids.length).toBeGreaterThan(500);
    await run.cancel();
    const error = await failureOf(run.result());
    expect(ids.length).toBeLessThan(10_000);
    expect(error).toMatchObject({
      type: 'Cancelled',
      message: expect.stringContaining(`${ids.length} of 10000 items`),
    });
  });

  test.each(['SIGTERM', 'SIGKILL'])('after %s another worker resumes mid-file, with an exact count', async (signal) => {
    const own = await deploy({ env });
    const { table, input } = await prepare(csvOf(10_000));
    const ids = absorb(table);
    const run = await own.drayage.start('loadIntoTable', { ...input, maxWriteUnitsPerSecond: 800 });
    await eventually(async () => (await run.status()).progress?.done).toBeGreaterThan(1000);
    const ended = await own.worker.kill(signal);
    const before = ids.length;
    expect(before).toBeLessThan(10_000);
    await own.startWorker();
    await run.setMaxWriteUnitsPerSecond(50_000);
    expect((await run.result()).itemsWritten).toBe(10_000);
    expect(new Set(ids).size).toBe(10_000);
    const resent = ids.length - 10_000;
    if (signal === 'SIGTERM') expect([ended.exitCode, resent]).toEqual([0, 0]);
    else expect(resent).toBeLessThan(before - 1000);
  });

  test('one file spreads over two workers', async () => {
    const own = await deploy({ env, config: { worker: { heavySlots: 1 } }, workers: 2 });
    const { table, input } = await prepare(csvOf(10_000));
    const held = gate();
    absorb(table, () => held.pass());
    const run = await own.drayage.start('loadIntoTable', input);
    const busyWorkers = async () => {
      const { pendingActivities } = (await run.handle.describe()).raw;
      return new Set(pendingActivities.map(({ lastWorkerIdentity }) => lastWorkerIdentity).filter(Boolean)).size;
    };
    await held.reached;
    await eventually(busyWorkers).toBe(2);
    held.open();
    expect((await run.result()).itemsWritten).toBe(10_000);
  });

  test('a source that changes mid-run fails the run', async () => {
    const { bucket, table, input } = await prepare(csvOf(5000));
    const ids = absorb(table);
    const run = await drayage.start('loadIntoTable', { ...input, maxWriteUnitsPerSecond: 50 });
    await eventually(() => ids.length).toBeGreaterThan(0);
    await putObjects(bucket, { 'a.csv': csvOf(2) });
    expect((await failureOf(run.result())).type).toBe('SourceChanged');
  });

  test('many small files share their activities, and overlapping URLs load once', async () => {
    const files = Array.from({ length: 120 }, (_, at) => [`in/${at} é+.csv`, csvOf(1, at)]);
    const [bucket, table] = await Promise.all([makeBucket(Object.fromEntries(files)), makeTable()]);
    const source = [`s3://${bucket}/in/7 é+.csv`, `s3://${bucket}/in/`];
    const run = await drayage.start('loadIntoTable', { source, table });
    expect(await run.result()).toMatchObject({ itemsWritten: 120, duplicates: 0 });
    const { events } = await run.handle.fetchHistory();
    expect(events.filter((event) => event.activityTaskScheduledEventAttributes).length).toBeLessThan(10);
  });
});
