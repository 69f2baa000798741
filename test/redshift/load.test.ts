import { serialize } from 'node:v8';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { writeParquet } from '../stand-ins/parquet.js';
import { eventually, failureOf, stack } from '../support/stack.js';
import { deployRedshift, REAL } from './warehouse.js';

const { drayage, redshift, bucket, keysOf, read, query, tableName, makeTable, rowsOf, typesOf, stall, failOnce } =
  await deployRedshift();
const CSV = ['CSV', 'IGNOREHEADER 1'];
const WAYS = [
  ['staged', {}],
  ['read by Redshift', { copyOptions: CSV }],
];

async function load(table, content, more = {}, name = 'in.csv') {
  return drayage.run('loadRedshift', { source: `${await bucket({ [name]: content })}${name}`, table, ...more });
}

describe.concurrent.each(WAYS)('%s', (way, options) => {
  test("appends exactly it's.csv to a column named order, and leaves nothing behind", async () => {
    const table = await makeTable('id int, "order" varchar(20)', "(1, 'old')");
    const folder = await bucket({ "it's\\.csv": `id,order\n2,"a,'b"\n`, "it's\\.csv.bak": 'id,order\n9,stale\n' });
    const result = await drayage.run('loadRedshift', {
      source: `${folder}it's\\.csv`,
      table: `public.${table}`,
      ...options,
    });
    expect(result).toMatchObject({ rowsLoaded: 1, inserted: 1, rejected: 0, staged: way === 'staged', created: false });
    expect(await rowsOf(table)).toEqual([
      [1, 'old'],
      [2, "a,'b"],
    ]);
    expect(await keysOf(folder)).toHaveLength(2);
  });

  test('replace keeps the rows if the source is bad or empty', async () => {
    const table = await makeTable('id int, v varchar(5)', "(1, 'a'), (2, 'b'), (3, 'c')");
    const replace = { ...options, mode: 'replace' };
    const bad = await failureOf(load(table, 'id,v\nabc,x\n', replace));
    expect([bad.type, bad.message]).toEqual([
      'BadRows',
      expect.stringMatching(/in\.csv, line 2, column "id": .*(abc|digit)/),
    ]);
    expect((await failureOf(load(table, 'id,v\n', replace))).type).toBe('EmptySource');
    expect(await rowsOf(table)).toHaveLength(3);
    expect(await load(table, 'id,v\n7,x\n', replace)).toMatchObject({ deleted: 3, inserted: 1 });
    expect(await rowsOf(table)).toEqual([[7, 'x']]);
    await load(table, 'id,v\n', { ...replace, allowEmpty: true });
    expect(await rowsOf(table)).toEqual([]);
  });

  test('upsert finds the primary key, keeps unlisted columns, and leaves one row for a key', async () => {
    const table = await makeTable(
      "id int PRIMARY KEY, v varchar(5), src varchar(5) DEFAULT 'x' NOT NULL, n bigint IDENTITY(1, 1)",
    );
    await query(
      `INSERT INTO ${table} (id, v, src) VALUES (1, 'old', 'kept'), (3, 'a', 'twin'), (3, 'b', 'twin'), (9, 'z', 'z')`,
    );
    const [[identity]] = await query(`SELECT n FROM ${table} WHERE id = 1`);
    const result = await load(table, 'id,v\n1,new\n2,b\n3,c\n', {
      ...options,
      mode: 'upsert',
      columnList: ['ID', 'v'],
    });
    expect(result).toMatchObject({ rowsLoaded: 3, updated: 2, inserted: 1, deleted: 1 });
    const any = expect.any(Number);
    expect(await rowsOf(table)).toEqual([
      [1, 'new', 'kept', identity],
      [2, 'b', 'x', any],
      [3, 'c', 'twin', any],
      [9, 'z', 'z', any],
    ]);
  });

  test('upsert never leaves a repeated or an empty key', async () => {
    const table = await makeTable('id int, v varchar(5)');
    const upsert = { ...options, mode: 'upsert', upsertKeys: ['id'] };
    expect((await failureOf(load(table, 'id,v\n,a\n', upsert))).message).toMatch(/null keys|line 2, column "id"/);
    const repeated = load(table, 'id,v\n1,a\n2,b\n1,c\n', upsert);
    if (way === 'staged') expect(await repeated).toMatchObject({ rowsLoaded: 2, duplicates: 1 });
    else expect((await failureOf(repeated)).message).toContain('repeated keys');
    expect(await rowsOf(table)).toEqual(
      way === 'staged'
        ? [
            [1, 'c'],
            [2, 'b'],
          ]
        : [],
    );
  });
});

describe.concurrent('a table is made from the source', () => {
  test('with types from every row, in which codes stay text', async () => {
    const table = tableName();
    const usual = '12,1,1,TRUE,2024-01-31,2024-01-31T10:00:00+02:00,a,\n';
    const last = `007,2.125,${'9'.repeat(30)},false,2024-02-29,2024-02-01,${'é'.repeat(300)},\n`;
    const csv = `Code,price,big,ok,day,at,The Note,blank\n${usual.repeat(3000)}${last}`;
    expect(await load(table, csv, { createTable: true })).toMatchObject({ rowsLoaded: 3001, created: true });
    expect(await typesOf(table)).toEqual({
      code: 'character varying(256)',
      price: 'numeric(38,9)',
      big: 'numeric(38,0)',
      ok: 'boolean',
      day: 'date',
      at: 'timestamp with time zone',
      'the note': 'character varying(2048)',
      blank: 'character varying(256)',
    });
    expect(await query(`SELECT DISTINCT * FROM ${table} ORDER BY 1`)).toEqual([
      ['007', '2.125000000', '9'.repeat(30), false, '2024-02-29', '2024-02-01 00:00:00+00', 'é'.repeat(300), null],
      ['12', '1.000000000', '1', true, '2024-01-31', '2024-01-31 08:00:00+00', 'a', null],
    ]);
  });

  test('with nested values as SUPER, declared types, and exact numbers', async () => {
    const table = tableName();
    const lines =
      '{"id":"1","d":1234567890123456789.0123456789012345678,"n":{"a":[1,"x"]},"mixed":1e3,"s":""}\n{"id":"2","n":5,"mixed":"x"}';
    const createTable = { types: { ID: 'smallint' }, primaryKey: ['id'], sortKey: ['id'], distKey: 'id' };
    await load(table, gzipSync(lines), { createTable, mode: 'upsert' }, 'in.jsonl.gz');
    expect(await typesOf(table)).toMatchObject({ id: 'smallint', d: 'numeric(38,19)', n: 'super' });
    const [first, second] = await rowsOf(table);
    expect(first.with(2, JSON.parse(first[2]))).toEqual([
      1,
      '1234567890123456789.0123456789012345678',
      { a: [1, 'x'] },
      '1000.0',
      '',
    ]);
    expect(second).toEqual([2, null, '5', 'x', null]);
  });

  test('from Parquet, whose types it keeps', async () => {
    const table = tableName();
    const file = await writeParquet(
      "SELECT 1 AS i, 1.5::DECIMAL(4,2) AS d, 0.1::DOUBLE AS f, [1] AS l, '\\xFF'::BLOB AS b, '12' AS s",
    );
    await load(table, file, { createTable: true }, 'in.parquet');
    expect(await rowsOf(table)).toEqual([[1, '1.50', 0.1, '[1]', new Uint8Array([255]), '12']]);
  });

  test('or not at all', async () => {
    const table = tableName();
    const source = await bucket({ 'in.csv': 'id\n1\n' });
    expect((await drayage.dryRun('loadRedshift', { source, table, createTable: true })).steps).toContain(
      `Create ${table}`,
    );
    expect((await failureOf(load(table, 'id\n1\n'))).type).toBe('TableNotFound');
    expect((await failureOf(load(table, 'id\n1\n', { createTable: true, mode: 'upsert' }))).type).toBe('MissingKey');
    expect((await failureOf(load(table, 'id\nx\n', { createTable: { types: { id: 'int' } } }))).type).toBe('BadRows');
    await expect(rowsOf(table)).rejects.toThrow('does not exist');
  });
});

describe.concurrent('staged rows', () => {
  test('are refused where Redshift would cut or round them, or set aside', async () => {
    const table = await makeTable('name varchar(4), price decimal(5,2), n smallint NOT NULL');
    const folder = await bucket({ 'in.csv': 'N;Price;Name\n1;1,5;éé\n2;1,255;a\n3;1;ééé\n40000;1;a\n;1;a\n' });
    const input = { source: `${folder}in.csv`, table, decimalSeparator: ',' };
    const { message } = await failureOf(drayage.run('loadRedshift', input));
    expect(message).toMatch(/line 3.*without rounding\n.*line 4.*4 bytes\n.*line 5.*16 bits\n.*line 6.*missing/);
    const result = await drayage.run('loadRedshift', { ...input, maxBadRows: 4 });
    expect([result.rejected, await rowsOf(table)]).toEqual([4, [['éé', '1.50', 1]]]);
    expect(
      String(await read(`${result.rejects}rejects-000.jsonl`))
        .trim()
        .split('\n'),
    ).toHaveLength(4);
  });

  test('lose no field unasked, and can add more columns than one batch holds', async () => {
    const table = await makeTable('id int, v int', '(0, 0)');
    const extra = Array.from({ length: 45 }, (_, n) => `c${n}`);
    const csv = `id,${extra.join()}\n1,${extra.join()}\n`;
    expect((await failureOf(load(table, csv))).type).toBe('UnknownColumn');
    expect((await failureOf(load(table, csv, { columnList: ['id', 'v'] }))).type).toBe('MissingColumn');
    expect((await load(table, csv, { addColumns: true })).columnsAdded).toEqual(extra);
    await load(table, 'id,other\n2,x\n', { ignoreUnknownValues: true });
    expect((await rowsOf(table)).map((row) => [row[0], row.at(-1)])).toEqual([
      [0, null],
      [1, 'c44'],
      [2, null],
    ]);
  });
});

describe.concurrent('as in Airflow', () => {
  test('no options mean pipes, and MAXERROR says what it skipped', async () => {
    const table = await makeTable('id int, v varchar(5)');
    await load(table, '1|a\n', { copyOptions: [] }, 'in.txt');
    const result = await load(table, 'x|b\n2|c\n', { copyOptions: 'MAXERROR 5' }, 'in.txt');
    expect(result).toMatchObject({ rowsLoaded: 1, rejected: 1, warnings: [expect.stringContaining('line 1')] });
    expect(await rowsOf(table)).toEqual([
      [1, 'a'],
      [2, 'c'],
    ]);
  });

  test('JSONPaths work, and those that Redshift would misread are refused', async () => {
    const table = await makeTable('id int, v varchar(5)');
    const paths = ['$.A.id', '$.list[1]'];
    const folder = await bucket({
      'in/1.json': '{\n "A": {"id": 1},\n "list": ["a", "b"]\n}',
      'in/paths.json': JSON.stringify({ jsonpaths: paths }),
      'star.json': '{"jsonpaths": ["$.A.id", "$.list[*]"]}',
      'misspelt.json': JSON.stringify({ jsonPaths: paths }),
    });
    const run = (more) => drayage.run('loadRedshift', { source: `${folder}in/`, table, ...more });
    await run({ copyOptions: [`JSON '${folder}in/paths.json'`] });
    await run({ jsonPaths: paths, match: '1.json' });
    expect((await failureOf(run({ jsonPaths: `${folder}star.json` }))).message).toContain('use `rows`');
    expect((await failureOf(run({ jsonPaths: `${folder}misspelt.json` }))).message).toContain('jsonPaths');
    expect(await rowsOf(table)).toEqual([
      [1, 'b'],
      [1, 'b'],
    ]);
  });
});

describe.skipIf(REAL)('under faults', () => {
  test('two upserts at once, of which one loses a conflict, are each applied once', async () => {
    const table = await makeTable('id int PRIMARY KEY, v varchar(5)', "(1, 'old')");
    failOnce(/^UPDATE/);
    const before = redshift.statements.length;
    await Promise.all(['id,v\n1,a\n2,b\n', 'id,v\n3,c\n'].map((csv) => load(table, csv, { mode: 'upsert' })));
    expect(redshift.statements.slice(before).filter(({ status }) => status === 'FAILED')).toHaveLength(1);
    expect(await rowsOf(table)).toEqual([
      [1, 'a'],
      [2, 'b'],
      [3, 'c'],
    ]);
  });

  test("a failed COPY names the role, is not retried, and shows the worker's keys nowhere", async () => {
    const table = await makeTable('id int, v int');
    const iamRole = 'arn:aws:iam::123456789012:role/loader';
    const source = await bucket({ 'in.csv': 'id,v\nabc,1\n' });
    const run = await drayage.start('loadRedshift', { source, table, iamRole, copyOptions: CSV });
    const { message } = await failureOf(run.result());
    const sent = redshift.statements
      .flatMap(({ parts }) => parts)
      .filter(({ sql }) => sql.startsWith(`COPY "${table}"`));
    expect(sent.map(({ sql }) => sql)).toEqual([expect.stringContaining(`IAM_ROLE '${iamRole}'`)]);
    const history = await drayage.temporal.workflow.getHandle(run.id).fetchHistory();
    const recorded = serialize(history).toString('latin1');
    expect(recorded).toContain(iamRole);
    expect(message + sent[0].sql + recorded).not.toContain(stack.aws.credentials.secretAccessKey);
  });

  test.each(['cancel', 'terminate'])('%s stops the COPY and removes the staged files', async (how) => {
    const table = await makeTable('id int, v int', '(1, 1)');
    const source = await bucket({ 'in.csv': 'id,v\n2,2\n' });
    const copying = stall(/^COPY/);
    const run = await drayage.start('loadRedshift', { source, table, mode: 'replace' });
    await copying;
    await drayage.temporal.workflow.getHandle(run.id)[how]();
    await eventually(() => keysOf(source)).toEqual(['in.csv']);
    expect(redshift.statements.at(-1).status).toBe('ABORTED');
    expect(await rowsOf(table)).toEqual([[1, 1]]);
  });
});
