import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { dynamodb, listKeys, makeBucket, makeTable, putObjects, scanItems, tablesLike } from '../support/aws.js';
import { awsError, jsonAnswer, LOST } from '../support/proxy.js';
import { deploy, eventually, failureOf, NO_PUBLIC_DATA, PUBLIC_DATA, unique } from '../support/stack.js';
import { COCKTAILS, csvOf, faultyAws, fixture, itemLines, tableOf } from './support.js';

const { proxy, service, env, importsOf, holdImport } = await faultyAws();
const { drayage } = await deploy({ env });

async function prepare(objects, input = {}) {
  const bucket = await makeBucket(objects);
  const table = unique('table');
  const source = `s3://${bucket}/${input.key ?? Object.keys(objects)[0]}`;
  const { key: _, ...rest } = input;
  return { bucket, table, input: { source, table, partitionKey: 'id', ...rest } };
}

async function importing(objects, options) {
  const prepared = await prepare(objects, options);
  return { ...prepared, result: await drayage.run('importToNewTable', prepared.input) };
}

const ONE = { id: { S: 'a' }, n: { N: '12345678901234567890123456789012345678' } };
const BAD_SECOND_LINE = `${itemLines(ONE)}{"Item":{"other":{"S":"x"}}}\n`;

describe.concurrent('formats', () => {
  test('a clean CSV is read in place, and its duplicates are unknown', async () => {
    const { table, result } = await importing({ 'c.csv': fixture('cocktails.csv') }, { partitionKey: 'cocktail_id' });
    expect(result).toEqual({
      importArn: expect.stringContaining(`table/${table}/import/`),
      tableArn: expect.stringMatching(new RegExp(`table/${table}$`)),
      itemsWritten: 3,
      duplicates: null,
      rejected: 0,
      staged: 'nothing',
    });
    expect(await scanItems(table, 'cocktail_id')).toEqual(COCKTAILS);
  });

  test.each([
    ['a.json', itemLines(ONE)],
    ['a.json.gz', gzipSync(itemLines(ONE))],
    ['a.json.zst', zstdCompressSync(itemLines(ONE))],
    ['a.ion', `$ion_1_0 {Item:{id:"a",n:${ONE.n.N}.}}\n`],
  ])('%s is read in place, exactly', async (name, content) => {
    const { table, result } = await importing({ [name]: content });
    expect(result.staged).toBe('nothing');
    expect(await scanItems(table)).toEqual([ONE]);
  });

  test('a delimiter, a header list, typed keys, indexes, billing and encryption reach DynamoDB', async () => {
    const { table, result } = await importing(
      { 'a.csv': '7|AQI=|x\n' },
      {
        delimiter: '|',
        header: ['id', 'blob', 'owner'],
        partitionKey: { name: 'id', type: 'N' },
        sortKey: { name: 'blob', type: 'B' },
        provisioned: { read: 2, write: 3 },
        globalIndexes: [{ name: 'by-owner', partitionKey: 'owner' }],
        encryption: { kmsKeyId: 'alias/mine' },
        bucketOwner: '123456789012',
      },
    );
    expect(result.staged).toBe('nothing');
    expect(await scanItems(table)).toEqual([{ id: { N: '7' }, blob: { B: Uint8Array.of(1, 2) }, owner: { S: 'x' } }]);
    expect((await dynamodb.describeTable({ TableName: table })).Table).toMatchObject({
      ProvisionedThroughput: { WriteCapacityUnits: 3 },
      GlobalSecondaryIndexes: [{ IndexName: 'by-owner' }],
      SSEDescription: { KMSMasterKeyArn: 'alias/mine' },
    });
  });

  test.each([
    ['a BOM', { 'a.csv': '\uFEFFid,name\r\n1,a\r\n' }, {}, [{ id: { S: '1' }, name: { S: 'a' } }]],
    ['columns', { 'a.csv': 'id,n\n1,2.5\n' }, { columns: { n: 'number' } }, [{ id: { S: '1' }, n: { N: '2.5' } }]],
    ['plain JSON', { 'a.json': '[{"id":"1","on":true}]' }, {}, [{ id: { S: '1' }, on: { BOOL: true } }]],
    [
      'Ion integers',
      { 'a.ion': '{Item:{id:1}}\n{Item:{id:2.}}\n' },
      { partitionKey: { name: 'id', type: 'N' } },
      [{ id: { N: '1' } }, { id: { N: '2' } }],
    ],
    [
      'mixed compression',
      { 'in/a.csv': 'id\n1\n', 'in/b.csv.gz': gzipSync('id\n2\n') },
      { key: 'in/' },
      [{ id: { S: '1' } }, { id: { S: '2' } }],
    ],
    ['checkEveryRow', { 'a.csv': 'id,v\n1,a\n1,c\n' }, { checkEveryRow: true }, [{ id: { S: '1' }, v: { S: 'c' } }]],
  ])('what ImportTable would misread is converted: %s', async (_, objects, options, items) => {
    const { bucket, table, result } = await importing(objects, options);
    expect(result).toMatchObject({
      staged: 'converted',
      stagingReason: expect.any(String),
      itemsWritten: items.length,
    });
    expect(await scanItems(table)).toEqual(items);
    expect(await listKeys(bucket)).toEqual(Object.keys(objects));
  });

  test.each([
    ['a.csv', { 'a.csv': csvOf(2), 'a.csv.bak': csvOf(2, 10) }],
    ['in/', { 'in/1.csv': csvOf(1), 'in/_SUCCESS': '{"job":1}\nid\n', 'in/a.csv': csvOf(1, 2) }],
    ['', { '1.csv': csvOf(1), '2.csv': csvOf(1, 2) }],
  ])('"%s" takes no neighbour with it', async (key, objects) => {
    const { bucket, table, result } = await importing(objects, { key });
    expect(result.staged).toBe('copies');
    expect((await scanItems(table)).map(({ id }) => id.S)).toEqual(['1', '2']);
    expect(await listKeys(bucket)).toEqual(Object.keys(objects));
  });
});

describe.concurrent('checks come first', () => {
  test.each([
    ['BucketNotFound', { source: 's3://no-such-bucket-here/a.csv' }, 'no-such-bucket-here'],
    ['SourceNotFound', { key: 'in/nothing.csv' }, 'in/nothing.csv'],
    ['SourceNotFound', { key: 'in/', match: '*.parquet' }, '*.parquet'],
    ['MissingKeyColumn', { key: 'in/a.csv', partitionKey: 'sku' }, 'sku'],
    ['MixedFormats', { key: 'in/' }, 'b.json'],
  ])('%s', async (type, options, named) => {
    const { bucket, table, input } = await prepare({ 'in/a.csv': csvOf(1), 'in/b.json': itemLines(ONE) }, options);
    const expected = { type, message: expect.stringContaining(named) };
    expect(await failureOf(drayage.dryRun('importToNewTable', input))).toMatchObject(expected);
    const run = await drayage.start('importToNewTable', input);
    expect(await failureOf(run.result())).toMatchObject(expected);
    const attempts = (await run.handle.fetchHistory()).events.map(
      (event) => event.activityTaskStartedEventAttributes?.attempt ?? 1,
    );
    expect(Math.max(...attempts)).toBe(1);
    expect([await importsOf(table), await listKeys(bucket, '.drayage')]).toEqual([[], []]);
  });

  test('a name that is taken is refused, and that table is never deleted', async () => {
    const { input } = await prepare({ 'a.csv': csvOf(1) }, { table: await makeTable(), deleteOnError: true });
    expect((await failureOf(drayage.run('importToNewTable', input))).type).toBe('TableExists');
    expect(await tablesLike(input.table)).toHaveLength(1);
  });

  test('nor is a table that someone creates between the check and the import', async () => {
    const { table, input } = await prepare({ 'a.csv': csvOf(1) }, { deleteOnError: true });
    proxy.rule(async (call) => {
      if (call.action === 'ImportTable' && tableOf(call) === table) await makeTable({ id: 'S' }, { TableName: table });
    });
    expect((await failureOf(drayage.run('importToNewTable', input))).type).toBe('TableExists');
    expect(await tablesLike(table)).toHaveLength(1);
  });

  test('a dry run shows the plan and changes nothing', async () => {
    const objects = { 'a.csv': csvOf(2), 'a.csv.bak': '' };
    const { bucket, table, input } = await prepare(objects);
    expect(await drayage.dryRun('importToNewTable', input)).toMatchObject({
      staged: 'copies',
      objectCount: 1,
      layout: { format: 'csv', columns: ['id', 'name'] },
      estimatedWriteUnits: 2,
    });
    expect([await tablesLike(table), await listKeys(bucket)]).toEqual([[], Object.keys(objects)]);
  });
});

describe.concurrent('failures', () => {
  test("a failure carries DynamoDB's account of it, and says that the table remains", async () => {
    const { table, input } = await prepare({ 'a.json': BAD_SECOND_LINE });
    const error = await failureOf(drayage.run('importToNewTable', input));
    expect(error).toMatchObject({
      type: 'ImportFailed',
      details: { failureCode: 'ItemValidationError', errorCount: 1 },
    });
    expect(error.message).toMatch(
      /1 errors. ItemValidationError: Some items.*\/aws-dynamodb\/imports.*partly filled table .* remains/s,
    );
    expect(await scanItems(table)).toEqual([ONE]);
  });

  test('deleteOnError deletes the table', async () => {
    const { table, input } = await prepare({ 'a.json': BAD_SECOND_LINE }, { deleteOnError: true });
    expect((await failureOf(drayage.run('importToNewTable', input))).type).toBe('ImportFailed');
    expect(await tablesLike(table)).toEqual([]);
  });

  test('deleteOnError keeps the table of an import that succeeds', async () => {
    const { table } = await importing({ 'a.csv': csvOf(1) }, { deleteOnError: true });
    expect(await scanItems(table)).toHaveLength(1);
  });

  test('an Ion integer that only DynamoDB meets gets the decimal rule explained', async () => {
    const decimals = Array.from({ length: 60 }, (_, at) => `$ion_1_0 {Item:{id:${at}.,pad:"${'x'.repeat(40_000)}"}}\n`);
    const objects = { 'a.ion': `${decimals.join('')}$ion_1_0 {Item:{id:100}}\n` };
    const { input } = await prepare(objects, { partitionKey: { name: 'id', type: 'N' } });
    expect((await failureOf(drayage.run('importToNewTable', input))).message).toContain('only as a decimal');
  });

  test('a source that changes during the import fails the run', async () => {
    const { bucket, table, input } = await prepare({ 'in/a.csv': csvOf(1) }, { key: 'in/' });
    const held = holdImport(table);
    const run = await drayage.start('importToNewTable', input);
    await held.reached;
    await putObjects(bucket, { 'in/a.csv': csvOf(2) });
    held.open();
    expect((await failureOf(run.result())).type).toBe('SourceChanged');
  });

  test('a source bucket that may only be read gets advice, and `staging` settles it', async () => {
    const { bucket, input } = await prepare({ 'a.csv': csvOf(1), 'a.csv.bak': '' });
    const denied = { status: 403, headers: {}, body: '<Error><Code>AccessDenied</Code></Error>' };
    proxy.rule(({ method, url }) => (method === 'PUT' && url.includes(bucket) ? denied : undefined));
    expect((await failureOf(drayage.run('importToNewTable', input))).message).toContain('Set `staging`');
    const staging = await makeBucket();
    expect((await drayage.run('importToNewTable', { ...input, staging: `s3://${staging}/` })).itemsWritten).toBe(1);
    expect(await listKeys(staging)).toEqual([]);
  });

  test('a timeout says that the import goes on', async () => {
    const { table, input } = await prepare({ 'a.csv': csvOf(1) }, { timeout: '1s' });
    const held = holdImport(table);
    const error = await failureOf(drayage.run('importToNewTable', input));
    held.open();
    expect(error).toMatchObject({ type: 'Timeout', message: expect.stringContaining('may remain') });
  });

  test('a retry finds its own import after the token has lapsed', async () => {
    const { table, input } = await prepare({ 'a.csv': csvOf(2) });
    let lost = false;
    proxy.rule(async (call) => {
      if (call.action !== 'ImportTable' || tableOf(call) !== table || lost) return undefined;
      lost = true;
      await call.forward();
      await eventually(() => importsOf(table)).toMatchObject([{ ImportStatus: 'COMPLETED' }]);
      return LOST;
    });
    expect((await drayage.run('importToNewTable', input)).itemsWritten).toBe(2);
    expect(await importsOf(table)).toHaveLength(1);
  });

  test('an account at its limit of imports is waited for', async () => {
    const { table, input } = await prepare({ 'a.csv': csvOf(2) });
    let refusals = 5;
    proxy.rule((call) =>
      call.action === 'ImportTable' && tableOf(call) === table && refusals-- > 0
        ? awsError('LimitExceededException')
        : undefined,
    );
    expect((await drayage.run('importToNewTable', input)).itemsWritten).toBe(2);
  });

  test('without waiting, staged copies stay until the import has ended', async () => {
    const { bucket, table, input } = await prepare(
      { 'a.csv': csvOf(2), 'a.csv.bak': '' },
      { wait: false, deleteOnError: true },
    );
    const held = holdImport(table);
    expect(await drayage.run('importToNewTable', input)).toMatchObject({
      itemsWritten: null,
      importArn: expect.any(String),
    });
    const looks = () => proxy.calls.filter(({ input: sent }) => sent?.ImportArn?.includes(table)).length;
    await eventually(looks).toBeGreaterThan(1);
    expect(await listKeys(bucket, '.drayage/')).toHaveLength(1);
    held.open();
    await eventually(() => listKeys(bucket, '.drayage/')).toEqual([]);
    expect(await scanItems(table)).toHaveLength(2);
  });
});

describe.concurrent("moto's sparser answers", () => {
  function sparse(table) {
    proxy.rule(async ({ action, body, forward }) => {
      if (!body.includes(table)) return undefined;
      if (action === 'ListImports') return { status: 500, headers: {}, body: '<html>Internal Server Error</html>' };
      if (!['ImportTable', 'DescribeImport', 'DescribeTable'].includes(action)) return undefined;
      const { status, body: answer } = await forward();
      const dropped = ['TableId', 'ClientToken', 'CloudWatchLogGroupArn', 'StartTime', 'EndTime'];
      return jsonAnswer(
        JSON.parse(answer, (name, value) => (dropped.includes(name) ? undefined : value)),
        status,
      );
    });
  }

  test('an import into an existing table succeeds and cleans up', async () => {
    const [bucket, table] = await Promise.all([
      makeBucket({ 'a.json': itemLines(ONE), 'a.json.bak': '' }),
      makeTable(),
    ]);
    sparse(table);
    await drayage.run('importToExistingTable', { source: `s3://${bucket}/a.json`, table });
    expect([await scanItems(table), await tablesLike(table), await listKeys(bucket, '.')]).toEqual([
      [ONE],
      [table],
      [],
    ]);
  });

  test('deleteOnError still works', async () => {
    const { table, input } = await prepare({ 'a.json': BAD_SECOND_LINE }, { deleteOnError: true });
    sparse(table);
    expect((await failureOf(drayage.run('importToNewTable', input))).type).toBe('ImportFailed');
    expect(service.calls.some((call) => call.action === 'DeleteTable' && tableOf(call) === table)).toBe(true);
  });
});

describe.concurrent.skipIf(NO_PUBLIC_DATA)('public data (skipped where ../shared/data is absent)', () => {
  const read = (path) => readFileSync(join(PUBLIC_DATA, path));
  const sortSets = (item) =>
    JSON.parse(
      JSON.stringify(item, (name, value) => {
        if (value instanceof Uint8Array) return Buffer.from(value).toString();
        return /^[SNB]S$/.test(name) ? value.map((member) => Buffer.from(member).toString()).sort() : value;
      }),
    );

  test('a real export, named by its folder', async () => {
    const files = readdirSync(join(PUBLIC_DATA, 'dynamodb'), { recursive: true, encoding: 'utf8' }).filter((name) =>
      /^dynamodb-export.*\.(json|gz)$/.test(name),
    );
    const { table, result } = await importing(
      Object.fromEntries(files.map((name) => [name, read(`dynamodb/${name}`)])),
      { key: 'dynamodb-export/' },
    );
    expect(result).toMatchObject({ staged: 'nothing', itemsWritten: 3 });
    expect((await scanItems(table)).map(sortSets)).toEqual([
      { id: { S: 'bar' }, baz: { N: '0' } },
      { id: { S: 'foo' }, bar: { N: '42' } },
      {
        id: { S: 'K3TXQk84Si' },
        a: { BOOL: false },
        b: { NULL: true },
        c: { SS: ['8gfX8dh0xa', 'fRjHZJ2Ce9'] },
        d: { NS: ['2', '3'] },
        e: { L: [{ N: '1' }, { S: 'Dsb87qc6Es' }] },
        f: { M: { h: { NULL: true }, i: { BOOL: true }, g: { N: '9' } } },
        j: { B: 'hello' },
        k: { BS: ['is fast', 'scylladb'] },
      },
    ]);
  });

  test('the Ion sample equals its DynamoDB JSON twin', async () => {
    const { table } = await importing(
      { 'item.ion': read('dynamodb/docs-item.ion') },
      { partitionKey: { name: 'Id', type: 'N' } },
    );
    expect(await scanItems(table, 'Id')).toEqual([JSON.parse(read('dynamodb/docs-item.json')).Item]);
  });

  test('us-airports.csv', async () => {
    const content = read('csv/us-airports.csv');
    const { table } = await importing({ 'airports.csv': content }, { partitionKey: 'iata' });
    const byCode = (rows) => Object.fromEntries(rows.map((row) => [row.iata, row]));
    const stored = (await scanItems(table, 'iata')).map((item) =>
      Object.fromEntries(Object.entries(item).map(([name, { S }]) => [name, S])),
    );
    expect(stored).toHaveLength(3376);
    expect(byCode(stored)).toEqual(byCode(parse(content, { columns: true })));
  });
});

test('a dry run and a run that checks every row both find a missing key past the first batch of files', async () => {
  const files = Array.from({ length: 1000 }, (_, at) => [`in/a-${at}.csv`, `id\n${at}\n`]);
  const objects = { ...Object.fromEntries(files), 'in/z.csv': 'name\nx\n' };
  const { table, input } = await prepare(objects, { key: 'in/', checkEveryRow: true });
  const expected = { type: 'MissingKeyColumn', message: expect.stringContaining('z.csv') };
  expect(await failureOf(drayage.dryRun('importToNewTable', input))).toMatchObject(expected);
  expect(await failureOf(drayage.run('importToNewTable', input))).toMatchObject(expected);
  expect(await tablesLike(table)).toEqual([]);
});
