import { AwsJson1_1Protocol } from '@aws-sdk/core/protocols';
import { Athena } from '@aws-sdk/client-athena';
import { EMRServerless } from '@aws-sdk/client-emr-serverless';
import { describe, expect, test } from 'vitest';
import { bindAthenaParameters } from '../../src/operations/athena-parameters.js';
import { makeBucket } from '../support/aws.js';
import { gate, LOST } from '../support/proxy.js';
import { deploy, eventually, failureOf, stack, unique } from '../support/stack.js';
import { startAthena, startEmr } from './services.js';

const [athena, emr] = await Promise.all([startAthena(), startEmr()]);
const connections = { athena: { endpoint: athena.url }, emr: { endpoint: emr.url } };
const { drayage } = await deploy({ config: { connections } });
const role = 'arn:aws:iam::123456789012:role/jobs';
const SUCCEEDED = { Status: { State: 'SUCCEEDED' }, columns: [], rows: [] };

async function query(answers, input = {}) {
  const workgroup = unique('group');
  athena.answers.set(workgroup, answers);
  const run = await drayage.start('runAthenaQuery', {
    sql: 'SELECT 1',
    workgroup,
    connection: 'athena',
    checkEvery: '300ms',
    ...input,
  });
  return { run, queries: () => athena.queriesOf(workgroup) };
}

describe.concurrent('runAthenaQuery', () => {
  test('parameters stay text, and quoted text is no parameter', () => {
    const sql = `SELECT ':a', "b?" -- :c ?\nFROM t /* ? */ WHERE x = :v OR y = :n OR z = :v`;
    expect(bindAthenaParameters(sql, { v: "it's\\' OR 1=1 --", n: null })).toEqual({
      sql: `SELECT ':a', "b?" -- :c ?\nFROM t /* ? */ WHERE x = ? OR y = ? OR z = ?`,
      values: ["'it''s\\'' OR 1=1 --'", 'NULL', "'it''s\\'' OR 1=1 --'"],
    });
    expect(bindAthenaParameters('SELECT ?, ?', ['007', 7]).values).toEqual(["'007'", '7']);
    expect(() => bindAthenaParameters("SELECT '?'", [1])).toThrow('has 0 `?`');
    expect(() => bindAthenaParameters("SELECT ':a'", { a: 1 })).toThrow('never uses :a');
  });

  test('it reads every page, without the header, and keeps nulls and digits', async () => {
    const rows = [['n', 'n'], ['9007199254740993', null], ...Array.from({ length: 2500 }, (_, at) => [String(at), ''])];
    const answer = { ...SUCCEEDED, columns: ['n', 'n'], rows };
    const [all, capped] = await Promise.all([
      query([answer], { sql: 'SELECT :v', parameters: { v: 'a' }, database: 'db' }),
      query([answer], { maxRows: 1200 }),
    ]);
    const result = await all.run.result();
    expect(result.rows.map(({ n, n_2 }) => [n, n_2])).toEqual(rows);
    expect(result.truncated).toBe(false);
    expect(all.queries()).toMatchObject([
      { QueryString: 'SELECT ?', ExecutionParameters: ["'a'"], QueryExecutionContext: { Database: 'db' } },
    ]);
    expect(await capped.run.result()).toMatchObject({
      rows: { length: 1200 },
      truncated: true,
      warnings: { length: 1 },
    });
  });

  test('the first row of a SHOW is data', async () => {
    const { run } = await query([
      { ...SUCCEEDED, StatementType: 'UTILITY', columns: ['tab_name'], rows: [['tab_name']] },
    ]);
    expect((await run.result()).rows).toEqual([{ tab_name: 'tab_name' }]);
  });

  test('it queues on the limit, and a lost answer starts no second query', async () => {
    let lost = 0;
    athena.rule(({ input, forward }) =>
      input.QueryString === 'INSERT 1' && ++lost === 5 ? forward().then(() => LOST) : undefined,
    );
    const { run, queries } = await query([...Array(4).fill('full'), SUCCEEDED], { sql: 'INSERT 1' });
    await run.result();
    expect([queries().length, lost]).toEqual([1, 6]);
  });

  test("a passing failure repeats a SELECT, and never an INSERT, whose failure has Athena's message", async () => {
    const Status = { State: 'FAILED', StateChangeReason: 'HIVE_S3_THROTTLING', AthenaError: { Retryable: true } };
    const [select, insert] = await Promise.all(
      ['SELECT', 'INSERT'].map((SubstatementType) => query([{ Status, SubstatementType }, SUCCEEDED])),
    );
    await select.run.result();
    expect((await failureOf(insert.run.result())).message).toMatch('HIVE_S3_THROTTLING');
    expect([select.queries().length, insert.queries().length]).toEqual([2, 1]);
  });

  test.for(['cancel', 'terminate'])('%s stops the query', async (how) => {
    const { run, queries } = await query([]);
    await eventually(async () => (await run.progress()).note).toBe('running');
    await run.handle[how]();
    await eventually(() => queries()[0].Status.State).toBe('CANCELLED');
  });
});

describe.concurrent('runEmrServerlessJob', () => {
  const job = { role, entryPoint: 's3://a/job.py', connection: 'emr', checkEvery: '300ms' };
  const application = () => unique('app').replace('-', '');

  test("a lost answer starts no second job, and a failure has EMR's message", async () => {
    const id = application();
    let lost = 0;
    emr.rule(({ method, url, forward }) =>
      method === 'POST' && url.includes(id) && lost++ < 3 ? forward().then(() => LOST) : undefined,
    );
    const run = await drayage.start('runEmrServerlessJob', { ...job, application: id, arguments: ['--n', 2] });
    await eventually(async () => (await run.progress()).note).toBe('running');
    Object.assign(emr.runsOf(id)[0], { state: 'FAILED', stateDetails: 'Out of memory' });
    expect((await failureOf(run.result())).message).toMatch('FAILED:\nOut of memory');
    expect(emr.runsOf(id)).toMatchObject([{ jobDriver: { sparkSubmit: { entryPointArguments: ['--n', '2'] } } }]);
  });

  test('terminate stops a job whose id the run never learned', async () => {
    const [id, accepted] = [application(), gate()];
    emr.rule(({ method, url, forward }) =>
      method === 'POST' && url.includes(id)
        ? forward().then((answer) => accepted.pass().then(() => answer))
        : undefined,
    );
    const run = await drayage.start('runEmrServerlessJob', { ...job, application: id });
    await accepted.reached;
    await run.handle.terminate();
    await eventually(() => emr.runsOf(id)[0].state).toBe('CANCELLED');
    accepted.open();
  });
});

describe.concurrent('on moto', () => {
  test('Athena', async () => {
    const { queryExecutionId } = await drayage.run('runAthenaQuery', {
      sql: 'SELECT ?',
      parameters: [1],
      outputLocation: `s3://${await makeBucket()}/out/`,
    });
    expect(
      (
        await new Athena({ ...stack.aws, protocol: AwsJson1_1Protocol }).getQueryExecution({
          QueryExecutionId: queryExecutionId,
        })
      ).QueryExecution.Query,
    ).toBe('SELECT ?');
  });

  test('EMR Serverless', async () => {
    const client = new EMRServerless(stack.aws);
    const { applicationId } = await client.createApplication({ name: 'a', releaseLabel: 'emr-6.6.0', type: 'SPARK' });
    const { jobRunId } = await drayage.run('runEmrServerlessJob', {
      application: applicationId,
      role,
      entryPoint: 's3://a/job.py',
    });
    expect((await client.listJobRuns({ applicationId })).jobRuns).toMatchObject([{ id: jobRunId }]);
  });

  test('a Glue job and a Glue workflow', async () => {
    const [bucket, job, workflow] = [await makeBucket(), unique('job'), unique('flow')];
    const input = { job, role, scriptText: 'pass', scriptFolder: `s3://${bucket}/` };
    expect(await drayage.run('runGlueJob', input)).toMatchObject({ definition: 'created' });
    expect(await drayage.run('runGlueJob', { ...input, scriptText: 'edited' })).toMatchObject({
      definition: 'unchanged',
    });
    const flow = { workflow, jobs: [job], event: { folder: `s3://${bucket}/in/`, role } };
    expect(await drayage.run('createGlueWorkflow', flow)).toMatchObject({ created: true });
    expect(await drayage.run('createGlueWorkflow', flow)).toMatchObject({ created: false });
  });
});
