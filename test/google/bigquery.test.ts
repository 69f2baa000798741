import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { GoogleError } from '../stand-ins/google/api.js';
import { writeParquet } from '../stand-ins/parquet.js';
import { makeBucket } from '../support/aws.js';
import { gate, LOST } from '../support/proxy.js';
import { eventually, failureOf, unique } from '../support/stack.js';
import { deployGoogle, REAL } from './account.js';

const {
  drayage,
  google,
  proxy,
  bucket,
  keysOf,
  datasetName,
  tableName,
  rowsOf,
  describe: tableOf,
} = await deployGoogle();
const run = (input) => drayage.run('loadBigQuery', { connection: 'google', ...input });
const load = async (table, content, more = {}, name = 'in.csv') =>
  run({ source: `${await bucket({ [name]: content })}${name}`, table, ...more });
const typesOf = async (table) =>
  Object.fromEntries((await tableOf(table)).schema.fields.map(({ name, type }) => [name, type]));
const APPEND = { writeDisposition: 'WRITE_APPEND' };

describe.concurrent('loads', () => {
  test('a dataset is created once, and in one place', async () => {
    const create = (more) => drayage.run('createBigQueryDataset', { dataset, connection: 'google', ...more });
    const dataset = datasetName();
    expect((await failureOf(load(`${dataset}.t`, 'id\n1\n'))).type).toBe('DatasetNotFound');
    expect(await create({ location: 'EU' })).toEqual({ location: 'EU', created: true });
    expect(await create({ location: 'eu' })).toEqual({ location: 'EU', created: false });
    expect((await failureOf(create({ location: 'US' }))).type).toBe('WrongLocation');
  });

  test.each([{}, { loadOptions: { skipLeadingRows: 1 } }])('a schema object keeps zeros, with %j', async (options) => {
    const table = tableName();
    const schema = '\ufeff[{"name": "zip", "type": "string", "mode": "Required"}]';
    const folder = await bucket({ 'in.csv': 'zip\n00123\n', 'in.csv.bak': 'zip\n9\n', 'schema.json': schema });
    const result = await run({ source: `${folder}in.csv`, table, schema: `${folder}schema.json`, ...options });
    expect(result).toMatchObject({ rowsLoaded: 1, created: true, staged: !options.loadOptions });
    expect([await rowsOf(table), (await keysOf(folder)).length]).toEqual([[{ zip: '00123' }], 3]);
  });

  test('inferred types keep codes, and hold for later loads', async () => {
    const table = tableName();
    await load(table, 'code,Price (€),n\n007,1.5,9007199254740993\n');
    await load(table, 'n,code,Price (€),new\n1,8,2,x\n', { ...APPEND, addColumns: true });
    expect(await typesOf(table)).toEqual({ code: 'STRING', Price_: 'NUMERIC', n: 'INTEGER', new: 'STRING' });
    expect(await rowsOf(table)).toEqual([
      { code: '007', Price_: 1.5, n: '9007199254740993', new: null },
      { code: '8', Price_: 2, n: 1, new: 'x' },
    ]);
  });

  test('autodetect guesses only for a new table', async () => {
    const table = tableName();
    expect((await load(table, 'id,v\n1,a\n', { autodetect: true })).staged).toBe(false);
    await load(table, 'id,v\n2,3\n', { autodetect: true, writeDisposition: 'WRITE_TRUNCATE' });
    expect(await rowsOf(table)).toEqual([{ id: 2, v: '3' }]);
  });

  test('rows that are there stay, unless the load says otherwise and has rows of its own', async () => {
    const table = tableName();
    expect((await failureOf(load(table, 'id\n1\n', { createDisposition: 'CREATE_NEVER' }))).type).toBe('TableNotFound');
    await load(table, 'id\n1\n');
    const truncate = { writeDisposition: 'WRITE_TRUNCATE_DATA', maxOf: 'id' };
    expect((await failureOf(load(table, 'id\n2\n'))).type).toBe('TableNotEmpty');
    expect((await failureOf(load(table, 'id\n', truncate))).type).toBe('EmptySource');
    expect((await failureOf(load(table, 'id\nx\n', truncate))).message).toContain('in.csv, line 2, column "id": "x"');
    expect((await load(table, 'id\n-5\n', { ...APPEND, maxOf: 'id' })).max).toBe('1');
    expect(await load(table, 'id\n', { ...truncate, allowEmpty: true })).toMatchObject({ rowsLoaded: 0, max: null });
  });

  test('a nested schema picks fields, keeps long numbers, and a job that is DONE with an error fails', async () => {
    const table = tableName();
    const document =
      '{\n "r": {"list": [{"id": 9007199254740993, "s": "9007199254740993", "x": 1}, {"id": "7", "s": "C0"}]},\n "y": 2\n}';
    const schemaWith = (type) => [
      {
        name: 'r',
        type: 'record',
        fields: [
          {
            name: 'list',
            type: 'RECORD',
            mode: 'repeated',
            fields: [
              { name: 'id', type: 'int64' },
              { name: 's', type },
            ],
          },
        ],
      },
    ];
    const tryWith = (type, ignoreUnknownValues) =>
      load(table, document, { schema: schemaWith(type), ignoreUnknownValues }, 'in.json');
    expect((await failureOf(tryWith('STRING', false))).type).toBe('UnknownColumn');
    const { type, message } = await failureOf(tryWith('INTEGER', true));
    expect([type, message]).toEqual(['JobFailed', expect.stringMatching(/Field: .*s; Value: C0/)]);
    await tryWith('STRING', true);
    expect(await rowsOf(table)).toEqual([
      {
        r: {
          list: [
            { id: '9007199254740993', s: '9007199254740993' },
            { id: 7, s: 'C0' },
          ],
        },
      },
    ]);
  });

  test('Parquet goes straight into a new table', async () => {
    const table = tableName();
    const result = await load(table, await writeParquet("SELECT 1 AS id, '007' AS code"), {}, 'in.parquet');
    expect([result.staged, await rowsOf(table)]).toEqual([false, [{ id: 1, code: '007' }]]);
  });

  test('a table is partitioned and clustered by columns that it has', async () => {
    const table = tableName();
    const layout = { timePartitioning: { field: 'day', type: 'MONTH' }, clusterBy: ['id'], location: 'asia-east1' };
    expect((await failureOf(load(table, 'id,date\n1,2024-01-31\n', layout))).type).toBe('UnknownColumn');
    await load(table, 'id,day\n1,2024-01-31\n', layout);
    expect(await tableOf(table)).toMatchObject({
      timePartitioning: layout.timePartitioning,
      clustering: { fields: ['id'] },
    });
  });

  test('maxBadRecords says what it skipped', async () => {
    const input = { schema: [{ name: 'id', type: 'INTEGER' }], loadOptions: { maxBadRecords: 1 } };
    const result = await load(tableName(), '{"id": 1}\n{"id": "x"}\n', input, 'in.jsonl');
    expect(result).toMatchObject({ rowsLoaded: 1, rejected: 1, warnings: [expect.stringContaining('Value: x')] });
  });

  test.skipIf(REAL)('types are settled over all shards', async () => {
    const table = tableName();
    const files = Array.from({ length: 1000 }, (_, n) => [`a${n}.csv`, 'code\n1\n']);
    const name = google.buckets.create(unique('bucket'), {
      ...Object.fromEntries(files),
      'z.csv': 'late,code\n1.5,007\n',
    });
    expect((await run({ source: `gs://${name}/`, table })).rowsLoaded).toBe(1001);
    expect((await rowsOf(table)).slice(0, 2)).toEqual([
      { code: '007', late: 1.5 },
      { code: '1', late: null },
    ]);
  });

  test('a source in S3 is staged in Cloud Storage', async () => {
    const [table, staging] = [tableName(), await bucket()];
    const source = `s3://${await makeBucket({ 'in.csv': 'id\n1\n' })}/`;
    expect((await failureOf(run({ source, table }))).message).toContain('`staging`');
    await run({ source, table, staging });
    expect([await rowsOf(table), await keysOf(staging)]).toEqual([[{ id: 1 }], []]);
  });
});

describe.skipIf(REAL)('under faults', () => {
  const interceptOnce = (act) => {
    const intercept = (_, cancelled) => google.bigQuery.interceptors.delete(intercept) && act(cancelled);
    google.bigQuery.interceptors.add(intercept);
  };
  const jobsOf = (table) =>
    google.bigQuery.jobs.filter(({ configuration }) => table.endsWith(configuration.load?.destinationTable.tableId));

  test('a job whose answer is lost is rejoined', async () => {
    const table = tableName();
    let posts = 0;
    const remove = proxy.rule(({ method, forward }) =>
      method === 'POST' && posts++ === 0 ? forward().then(() => LOST) : undefined,
    );
    await load(table, 'id\n1\n2\n', APPEND).finally(remove);
    expect([jobsOf(table).length, await rowsOf(table)]).toEqual([1, [{ id: 1 }, { id: 2 }]]);
  });

  test("a job that fails through BigQuery's own fault is started anew", async () => {
    const table = tableName();
    interceptOnce(() => Promise.reject(new GoogleError(500, 'backendError', 'Try again')));
    await load(table, 'id\n1\n', APPEND);
    expect([jobsOf(table).length, await rowsOf(table)]).toEqual([2, [{ id: 1 }]]);
  });

  test.each(['cancel', 'terminate'])('%s stops the job and removes the staged files', async (how) => {
    const [table, source, begun] = [tableName(), await bucket({ 'in.csv': 'id\n1\n' }), gate()];
    interceptOnce((cancelled) => Promise.race([begun.pass(), once(cancelled, 'abort')]));
    const started = await drayage.start('loadBigQuery', { source, table, connection: 'google' });
    await begun.reached;
    await drayage.temporal.workflow.getHandle(started.id)[how]();
    await eventually(() => keysOf(source)).toEqual(['in.csv']);
    expect(jobsOf(table).map(({ status }) => status.errorResult?.reason)).toEqual(['stopped']);
  });
});
