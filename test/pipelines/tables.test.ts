import { DynamoDBDocument } from '@aws-sdk/lib-dynamodb';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { beforeAll, expect, test } from 'vitest';
import { startRedshift } from '../stand-ins/redshift/index.js';
import { gate, jsonAnswer, startProxy } from '../support/proxy.js';
import { atEnd, eventually, failureOf, stack, unique } from '../support/stack.js';
import { deployHere, fail, statesOf, step } from './support.js';

const documents = DynamoDBDocument.from(new DynamoDBClient(stack.aws), {
  marshallOptions: { removeUndefinedValues: true },
});
const tables = { scheduler: unique('scheduler'), job: unique('job'), task: unique('task') };
let drayage, dray, run, redshift, dataApi;

beforeAll(async () => {
  redshift = await startRedshift(stack.aws);
  atEnd(() => redshift.stop());
  dataApi = await startProxy(redshift.url);
  ({ drayage, dray, run } = await deployHere({
    connections: {
      live: { ...redshift.connection, endpoint: dataApi.url },
      other: { ...redshift.connection, database: 'no_such_database', workgroup: 'none' },
    },
    environments: { prod: { connections: { redshift: 'live', warehouse: 'live' } } },
    pipelineTables: { ...tables, checkEvery: '1s', retries: 0 },
  }));
  expect((await dray(['pipeline', 'init-tables'])).stdout.match(/created/g)).toHaveLength(3);
});

const put = (table, Item) => documents.put({ TableName: tables[table], Item });
const putTask = (task_id, { run: task_type, with: input }, more) =>
  put('task', { task_id, task_type, task_params: JSON.stringify(input), ...more });
const putJob = (job_id, task_list, more) =>
  put('job', { job_type: 'etl', job_id, job_name: `job ${job_id}`, task_list, status: 1, ...more });
const putSchedule = (schedule_id, job_list, more) =>
  put('scheduler', {
    schedule_id,
    schedule_name: schedule_id,
    job_list,
    schedule_params: '{"schedule_interval":"@yearly"}',
    status: 1,
    ...more,
  });
const listed = async (name) => (await drayage.pipelines.list()).find((pipeline) => pipeline.name === name);
const stateOf = (name) => async () => (await listed(name))?.state;

test('a job whose parent failed does not run, unless its dependency says so', async () => {
  const [bad, held, lenient] = [step(fail('no')), step(), step()];
  await Promise.all([putTask('bad', bad), putTask('held', held), putTask('lenient', lenient)]);
  await Promise.all([putJob('1', 'bad'), putJob('2', 'held'), putJob('3', 'lenient')]);
  await putSchedule('chain', '1, 2, 3,', {
    schedule_job_dependencies: '[{"job_id":"2","pid":"1"},{"job_id":"3","pid":"1","when":"all_done"}]',
  });
  await eventually(stateOf('chain')).toBe('active');
  const { details } = await failureOf(drayage.run('runPipeline', { name: 'chain' }));
  expect(statesOf(details)).toEqual({ 'job 1': 'failed', 'job 2': 'upstream_failed', 'job 3': 'succeeded' });
  expect([held.calls.length, lenient.calls.length]).toEqual([0, 1]);
});

test('a broken item pauses the schedule that uses it, visibly, until it is mended', async () => {
  await Promise.all([putTask('a', { run: 'noop', with: {} }), putJob('a', 'a'), putJob('b', 'a')]);
  await Promise.all([putSchedule('sound', 'a'), putSchedule('frail', 'b')]);
  await eventually(stateOf('frail')).toBe('active');
  const handle = drayage.temporal.schedule.getHandle((await listed('frail')).scheduleId);
  const { createdAt } = (await handle.describe()).info;

  await putJob('b', 'a', { job_params: '{oops' });
  await eventually(() => listed('frail')).toMatchObject({
    state: 'broken',
    note: expect.stringContaining('job_id b): job_params'),
  });
  expect(await stateOf('sound')()).toBe('active');
  expect((await failureOf(drayage.run('runPipeline', { name: 'frail' }))).message).toContain('job_params');
  expect(await dray(['pipeline', 'check', '--dynamodb'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('job_params'),
  });
  expect(await dray(['pipeline', 'sync', '--dynamodb'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('frail'),
  });

  await put('scheduler', { schedule_id: 'frail' });
  await eventually(async () => (await listed('frail')).note).toContain('schedule_id frail');
  await Promise.all([putJob('b', 'a'), putSchedule('frail', 'b')]);
  await eventually(stateOf('frail')).toBe('active');
  expect((await handle.describe()).info.createdAt).toEqual(createdAt);

  await documents.delete({ TableName: tables.scheduler, Key: { schedule_id: 'frail' } });
  await eventually(stateOf('frail')).toBe(undefined);
});

test("a job runs alone, on the environment's warehouse, and its results reach SQL as parameters", async () => {
  await redshift.query('CREATE TABLE said (word VARCHAR(100))');
  const word = "it's'); DROP TABLE said; --";
  await putTask(
    'word',
    step(() => word),
    { task_name: 'word' },
  );
  const input = {
    sql: 'INSERT INTO {{ params.table }} VALUES (:word)',
    parameters: { word: '{{ tasks.word.result }}' },
  };
  await putTask('say', { run: 'REDSHIFT-SQL', with: input });
  await putJob('alone', undefined, {
    job_params: '{"table":"said"}',
    job_task_dependencies: '[{"task_id":"say","pid":"word"}]',
  });
  await drayage.run('runPipeline', { job: 'alone', environment: 'prod' });
  expect(await redshift.query('SELECT word FROM said')).toEqual([{ word }]);
});

test('SQL that commits as its timeout passes is never run again', async () => {
  await redshift.query('CREATE TABLE counted (n INT)');
  const held = gate();
  redshift.intercept((sql) => (sql.includes('INTO counted') ? held.pass() : undefined));
  const task = {
    run: 'runRedshiftSql',
    with: { sql: 'INSERT INTO counted VALUES (1)', connection: 'warehouse' },
    timeout: '2s',
    retries: 3,
    retryDelay: '0s',
  };
  dataApi.rule(({ action }) => {
    if (action !== 'CancelStatement') return undefined;
    held.open();
    return jsonAnswer({ Status: false });
  });
  const { message } = await failureOf(run({ task }, { input: { environment: 'prod' } }));
  expect(message).toContain('not tried again, because it may have taken effect');
  expect(await redshift.query('SELECT n FROM counted')).toEqual([{ n: 1 }]);
});

test('items past the first page of a scan count', async () => {
  const ids = ['p1', 'p2', 'p3', 'p4', 'p5'];
  await Promise.all(ids.map((id) => putTask(id, { run: 'noop', with: {} }, { notes: 'x'.repeat(350_000) })));
  await putJob('paged', ids.join());
  expect(Object.keys((await drayage.run('runPipeline', { name: 'job paged' })).tasks)).toHaveLength(5);
});
