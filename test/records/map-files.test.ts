import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { describe, expect, test } from 'vitest';
import { listKeys, makeBucket, putObjects, readText, s3 } from '../support/aws.js';
import { gate, startProxy } from '../support/proxy.js';
import { deploy, failureOf, stack } from '../support/stack.js';

const GLUE_CONFIG = readFileSync('test/fixtures/cases/mapping-rules.json', 'utf8');
const config = JSON.parse(GLUE_CONFIG);
const USERS = 'email,user_id,extra,signup_date\nAnn@Example.COM,1,x,2024-03-04\n,2,y,2023-12-31\n';
const MAPPED = [
  { user_identifier: 1, registration_date: new Date('2024-03-04'), user_email: 'ann@example.com' },
  { user_identifier: 2, registration_date: new Date('2023-12-31'), user_email: null },
];

const { drayage, dray } = await deploy();
const inputFor = (bucket, fields = {}) => ({
  source: `s3://${bucket}/in/`,
  destination: `s3://${bucket}/out/`,
  config,
  ...fields,
});
const map = (bucket, fields?) => drayage.run('mapFiles', inputFor(bucket, fields));
const rules = (...names) => names.map((source_field) => ({ source_field }));

async function output(Bucket) {
  const read = async (Key) => ({
    key: Key,
    bytes: await (await s3.getObject({ Bucket, Key })).Body.transformToByteArray(),
  });
  return Promise.all((await listKeys(Bucket, 'out/')).map(read));
}
const asFile = ({ bytes }) => new Uint8Array(bytes).buffer;
const parquetRows = async (bucket) =>
  (await Promise.all((await output(bucket)).map((part) => parquetReadObjects({ file: asFile(part) })))).flat();
const texts = async (bucket) => (await output(bucket)).map(({ bytes }) => Buffer.from(bytes).toString());

describe.concurrent('mapFiles', () => {
  test("a Glue user's config runs unchanged from S3, through the CLI", async () => {
    const bucket = await makeBucket({ 'in/users.csv': USERS, 'in/_SUCCESS': '', 'rules.json': GLUE_CONFIG });
    const flags = Object.entries(inputFor(bucket, { config: `s3://${bucket}/rules.json` })).flatMap(([name, value]) => [
      `--${name}`,
      value,
    ]);
    const { stdout } = await dray(['run', 'mapFiles', '--json', ...flags]);
    expect(JSON.parse(stdout)).toEqual({ rowsWritten: 2, rejected: 0, filesRead: 1, filesWritten: 1, filesRemoved: 0 });
    expect(await parquetRows(bucket)).toEqual(MAPPED);
    const { schema, row_groups: groups } = parquetMetadata(asFile((await output(bucket))[0]));
    expect(schema.slice(1).map(({ name, type }) => `${name} ${type}`)).toEqual([
      'user_identifier INT32',
      'registration_date INT32',
      'user_email BYTE_ARRAY',
    ]);
    expect(groups[0].columns[0].meta_data.codec).toBe('SNAPPY');
    expect(await listKeys(bucket, '.drayage/')).toEqual([]);
  });

  test("a rerun replaces its own output, stale partitions too, and leaves other sources' alone", async () => {
    const bucket = await makeBucket({
      'in/a.csv': 'k,v\na/b,1\n,2\nz,3\n',
      'other.csv': 'k,v\nz,9\n',
      'out/notes.txt': 'mine',
    });
    const partitioned = {
      mapping_rules: rules('k', 'v'),
      target_format: 'jsonl',
      target_options: { partitionKeys: ['k'] },
    };
    await map(bucket, { config: partitioned });
    expect((await listKeys(bucket, 'out/k')).map((key) => key.split('/')[1])).toEqual([
      'k=__HIVE_DEFAULT_PARTITION__',
      'k=a%2Fb',
      'k=z',
    ]);
    await map(bucket, { config: partitioned, source: `s3://${bucket}/other.csv` });
    await putObjects(bucket, { 'in/a.csv': 'k,v\na/b,4\n' });
    expect(await map(bucket, { config: partitioned })).toMatchObject({ rowsWritten: 1, filesRemoved: 2 });
    expect(await texts(bucket)).toEqual(['{"v":"4"}\n', '{"v":"9"}\n', 'mine']);
  });

  test('a failed cast leaves the destination untouched, unless maxBadRows sets it aside', async () => {
    const bucket = await makeBucket({ 'in/users.csv': USERS });
    await map(bucket);
    await putObjects(bucket, { 'in/users.csv': `${USERS}c@d,1.7,z,2024-01-01\n` });
    const error = await failureOf(map(bucket));
    expect(error).toMatchObject({
      type: 'BadRows',
      message: expect.stringMatching(/users.csv, line 4, column "user_id": "1.7" is not a whole/),
    });
    expect(await parquetRows(bucket)).toEqual(MAPPED);
    expect(await listKeys(bucket, '.drayage/')).toEqual([]);

    expect(await map(bucket, { maxBadRows: 1, rejects: `s3://${bucket}/bad/` })).toMatchObject({
      rowsWritten: 2,
      rejected: 1,
    });
    const [rejects] = await listKeys(bucket, 'bad/');
    expect(JSON.parse(await readText(bucket, rejects))).toMatchObject({
      line: 4,
      column: 'user_id',
      row: 'c@d,1.7,z,2024-01-01',
    });
  });

  test("Glue's CSV options", async () => {
    const bucket = await makeBucket({ 'in/a.csv': "skip:me\n1:'a:\\'b\nc'\n2:\n" });
    await map(bucket, {
      config: {
        source_options: {
          withHeader: 'false',
          separator: ':',
          quoteChar: "'",
          escaper: '\\',
          skipFirst: true,
          multiLine: true,
        },
        mapping_rules: rules('col1', 'col0'),
        target_format: 'csv',
        target_options: { writeHeader: false, separator: 'tab', compression: 'gzip' },
      },
    });
    const [{ key, bytes }] = await output(bucket);
    expect([key.slice(-7), gunzipSync(bytes).toString()]).toEqual(['.csv.gz', `"a:'b\nc"\t1\n\t2\n`]);
  });

  test('JSON fields get one type over all shards', async () => {
    const bucket = await makeBucket({
      'in/a.json': '{"r":[{"g":{"n":1},"s":"007"}]}',
      'in/b.json': '{"r":[{"g":{"n":2.25},"s":null}]}',
    });
    const mapping_rules = [{ source_field: 'g.n', target_field: 'n' }, { source_field: 's' }];
    await map(bucket, { config: { source_options: { jsonPath: '$.r[*]' }, mapping_rules } });
    expect(await parquetRows(bucket)).toEqual([
      { n: 1, s: '007' },
      { n: 2.25, s: null },
    ]);
  });

  test('a source with no rows gives a file with the columns', async () => {
    const bucket = await makeBucket({ 'in/a.csv': 'a,b\n' });
    expect(await map(bucket, { config: { mapping_rules: rules('b'), target_format: 'csv' } })).toMatchObject({
      rowsWritten: 0,
    });
    expect(await texts(bucket)).toEqual(['b\n']);
  });

  test('mistakes are refused before anything is written, and a dry run writes nothing', async () => {
    const bucket = await makeBucket({ 'in/users.csv': USERS, 'bad.json': GLUE_CONFIG.replace('lowercase', 'lower') });
    const mistakes = [
      [{ config: `s3://${bucket}/bad.json` }, /mapping_rules\[2\].transform: unknown rule "lower"/],
      [{ config: `s3://${bucket}/none.json` }, /no mapping config/],
      [{ config: { ...config, source_options: { withHeaders: true } } }, /unknown field "withHeaders"/],
      [{ config: { ...config, target_format: 'csv' } }, /snappy is for Parquet only/],
      [{ config: { mapping_rules: rules('mail') } }, /no column "mail".*"email"/],
      [{ destination: `s3://${bucket}/in/out/` }, /inside the source/],
      [{ destination: `s3://${bucket}-missing/out/` }, /bucket/],
    ];
    for (const [fields, message] of mistakes) await expect(map(bucket, fields)).rejects.toThrow(message);
    const { stdout } = await dray([
      'run',
      'mapFiles',
      '--json',
      '--dry-run',
      '--input',
      JSON.stringify(inputFor(bucket)),
    ]);
    expect(JSON.parse(stdout).layout).toMatchObject({
      format: 'csv',
      columns: ['email', 'user_id', 'extra', 'signup_date'],
    });
    expect(await listKeys(bucket)).toEqual(['bad.json', 'in/users.csv']);
  });

  test('a worker killed after staging a part doubles nothing', async () => {
    const bucket = await makeBucket({ 'in/users.csv': USERS });
    const [proxy, staged] = [await startProxy(stack.aws.endpoint), gate()];
    const removeRule = proxy.rule(async ({ method, forward }) => {
      if (method === 'PUT') await forward().then(() => staged.pass());
    });
    const own = await deploy({ env: { AWS_ENDPOINT_URL: proxy.url } });
    const run = await own.drayage.start('mapFiles', inputFor(bucket));
    await staged.reached;
    await own.worker.kill();
    removeRule();
    await own.startWorker();
    expect(await run.result()).toMatchObject({ rowsWritten: 2 });
    expect(await parquetRows(bucket)).toEqual(MAPPED);
    expect(await listKeys(bucket, '.drayage/')).toEqual([]);
  });
});
