import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeBucket, makeTable, scanItems } from '../support/aws.js';
import { deploy, eventually, failureOf, scratchFolder, unique } from '../support/stack.js';

const { drayage, dray, taskQueue } = await deploy({ env: { DRAYAGE_UI_URL: 'http://127.0.0.1:1/' } });
const bucket = await makeBucket({ 'a.csv': 'id,n\n1,2\n', 'b.csv': 'id,n\n007,3\n' });
const idle = ['waitForStablePrefix', '--prefix', `s3://${bucket}/none/`];

describe.concurrent('dray run', () => {
  test('lays flags over an input file, prints one JSON value, and links to the UI', async () => {
    const table = await makeTable();
    const file = join(await scratchFolder(), 'input.yaml');
    await writeFile(file, `\uFEFFtable: wrong\r\ncolumns: { n: number }\r\n`);
    const sources = ['a', 'b'].flatMap((name) => ['--source', `s3://${bucket}/${name}.csv`]);
    const flags = ['--table', table, '--max-write-units-per-second', '50', '--maxAttempts', '2', '--no-raw-prefix'];
    const { stdout, stderr, exitCode } = await dray([
      'run',
      'loadIntoTable',
      '--input',
      file,
      ...sources,
      ...flags,
      '--json',
    ]);
    expect([exitCode, JSON.parse(stdout)]).toMatchObject([0, { itemsWritten: 2, rate: expect.stringContaining('50') }]);
    expect(stderr).toContain('http://127.0.0.1:1/namespaces/drayage-dev/workflows/loadIntoTable-');
    expect(await scanItems(table)).toEqual([
      { id: { S: '1' }, n: { N: '2' } },
      { id: { S: '007' }, n: { N: '3' } },
    ]);
  });

  test.each([
    [['run', 'loadIntoTabel'], 'Did you mean "loadIntoTable"'],
    [['run', 'deleteTable'], 'table: is required'],
    [['run', 'deleteTable', '--input', '{"tabel":"abc"}'], 'Did you mean "table"'],
    [['run', 'deleteTable', '--tabel', 'abc'], "unknown option '--tabel'"],
    [['run', 'deleteTable', '--input', 'absent.json'], 'Cannot read absent.json'],
    [['run', 'deleteTable', '--input', '{"table":'], 'line 1'],
    [['run', ...idle, '--quiet-for', '30'], 'with its unit'],
    [['run', 'createTable', '--table', 'abc', '--partition-key', '{name: id, type: X}'], 'partitionKey.type'],
  ])('%j is wrong usage', async (args, hint) => {
    const { stdout, exitCode } = await dray([...args, '--json']);
    expect([exitCode, JSON.parse(stdout)]).toEqual([
      2,
      { error: { type: 'InvalidInput', message: expect.stringContaining(hint) } },
    ]);
  });

  test('a failed run exits 1 with its type, and no stack trace', async () => {
    const { stderr, exitCode } = await dray([
      'run',
      'loadIntoTable',
      '--source',
      `s3://${bucket}/a.csv`,
      '--table',
      'absent',
    ]);
    expect([exitCode, stderr.split('\n').at(-1)]).toEqual([
      1,
      expect.stringMatching(/^TableNotFound: There is no table absent/),
    ]);
  });

  test('--dry-run prints the plan and writes nothing', async () => {
    const table = await makeTable();
    const { stdout } = await dray([
      'run',
      'loadIntoTable',
      '--source',
      `s3://${bucket}/a.csv`,
      '--table',
      table,
      '--dry-run',
    ]);
    expect(stdout).toContain(`Write the items to ${table}`);
    expect(await scanItems(table)).toEqual([]);
  });

  test('help lists the operations, and the fields of one', async () => {
    expect((await dray(['run', '--help'])).stdout).toContain('importToExistingTable');
    expect((await dray(['run', 'waitForStablePrefix', '--help'])).stdout).toMatch(/--quiet-for <value> +How long/);
  });

  test('Ctrl-C cancels the run', async () => {
    const id = unique('run');
    const child = dray(['run', ...idle, '--id', id, '--json']);
    await new Promise((seen) => child.stderr.on('data', (chunk) => chunk.includes('Watching') && seen()));
    child.kill('SIGINT');
    expect(JSON.parse((await child).stdout).error.type).toBe('Cancelled');
  });

  test('it says so when no worker takes the run', async () => {
    const id = unique('run');
    const child = dray(['run', ...idle, '--id', id], { env: { DRAYAGE_TASK_QUEUE: unique('unserved') } });
    const hint = await new Promise((seen) =>
      child.stderr.on('data', (chunk) => chunk.includes('No worker') && seen(String(chunk))),
    );
    await drayage.getRun(id).handle.terminate();
    expect([hint, (await child).exitCode]).toEqual([expect.stringContaining('dray worker'), 1]);
  });
});

test.concurrent('a detached run can be listed, inspected, watched and cancelled', async () => {
  const json = async (...args) => JSON.parse((await dray([...args, '--json'])).stdout);
  const { id } = await json('run', ...idle, '--detach');
  await eventually(() => json('status', id)).toMatchObject({
    state: 'running',
    progress: { done: 0, note: 'needs 1' },
  });
  expect(await json('list', '--running', '--limit', '1000')).toContainEqual(
    expect.objectContaining({ id, label: expect.stringContaining(bucket) }),
  );
  const watching = json('watch', id);
  expect(await json('cancel', id)).toEqual({ id, state: 'cancelled' });
  expect((await watching).error.type).toBe('Cancelled');
  expect((await json('status', 'no-such-run')).error.type).toBe('RunNotFound');
});

describe.concurrent('the client', () => {
  test('an id joins its run, returns its result, and refuses other input', async () => {
    const [id, table] = [unique('run'), unique('table')];
    const results = await Promise.all(
      [1, 2].map(() => drayage.run('createTable', { table, partitionKey: 'id' }, { id })),
    );
    results.push(await drayage.run('createTable', { partitionKey: { name: 'id', type: 'S' }, table }, { id }));
    expect(results.map(({ created }) => created)).toEqual([true, true, true]);
    expect((await failureOf(drayage.run('createTable', { table, partitionKey: 'other' }, { id }))).type).toBe(
      'IdConflict',
    );
    expect((await failureOf(drayage.run('deleteTable', { table }, { id }))).type).toBe('IdConflict');
  });

  test('an unsuccessful run starts again under its id', async () => {
    const [id, table] = [unique('run'), unique('table')];
    const load = () => drayage.run('loadIntoTable', { source: `s3://${bucket}/a.csv`, table }, { id });
    expect((await failureOf(load())).type).toBe('TableNotFound');
    await makeTable({ id: 'S' }, { TableName: table });
    expect((await load()).itemsWritten).toBe(1);
    expect(await drayage.getRun(id).progress()).toMatchObject({ done: 1, total: 1 });
  });

  test('a workflow started without it still checks its input', async () => {
    const { workflowId } = await drayage.temporal.workflow.start('deleteTable', {
      args: [{ table: 'abc', force: true }],
      taskQueue,
      workflowId: unique('run'),
    });
    expect(await failureOf(drayage.getRun(workflowId).result())).toMatchObject({
      type: 'InvalidInput',
      message: expect.stringContaining('"force"'),
    });
  });

  test('runs and their activities carry summaries for the UI', async () => {
    const table = unique('table');
    const run = await drayage.start('deleteTable', { table });
    await run.result();
    const summaries = (await run.handle.fetchHistory()).events.flatMap(
      ({ userMetadata }) => userMetadata?.summary?.data ?? [],
    );
    expect(summaries.map((data) => JSON.parse(Buffer.from(data)))).toEqual(
      expect.arrayContaining([`Delete table ${table}`, `Deleting table ${table}`]),
    );
  });
});

test('dray permissions prints a policy that grows with the fields in use', async () => {
  const actionsOf = async (...args) => JSON.parse((await dray(['permissions', ...args])).stdout).Statement[0].Action;
  const [plain, withRejects] = [
    await actionsOf('loadIntoTable'),
    await actionsOf('loadIntoTable', '--with', 'maxBadRows'),
  ];
  expect(plain).toEqual(expect.arrayContaining(['dynamodb:BatchWriteItem', 's3:GetObject']));
  expect([plain.includes('s3:PutObject'), withRejects.includes('s3:PutObject')]).toEqual([false, true]);
  expect((await dray(['permissions', 'loadIntoTabel'])).exitCode).toBe(2);
});
