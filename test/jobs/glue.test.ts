import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { describe, expect, test } from 'vitest';
import { listKeys, makeBucket, readText } from '../support/aws.js';
import { gate, LOST, startProxy } from '../support/proxy.js';
import { deploy, eventually, failureOf, scratchFolder, stack, unique } from '../support/stack.js';
import { startGlue } from './services.js';

const glue = await startGlue();
const s3 = await startProxy(stack.aws.endpoint);
const env = { AWS_ENDPOINT_URL_GLUE: glue.url, AWS_ENDPOINT_URL_S3: s3.url };
const { drayage } = await deploy({ env });
const pace = { checkEvery: '300ms' };
const role = 'arn:aws:iam::123456789012:role/events';

function makeJob(fields = {}) {
  const job = unique('job');
  glue.setJob(job, { Role: 'glue', Command: { Name: 'glueetl', ScriptLocation: 's3://a/b.py' }, ...fields });
  return { job, runs: glue.jobs.get(job).runs };
}

async function startRunning(fields, input) {
  const { job, runs } = makeJob(fields);
  const run = await drayage.start('runGlueJob', { job, ...pace, ...input });
  await eventually(() => runs.length).toBe(1);
  return { job, runs, run };
}

const statesOf = (runs) => runs.map(({ JobRunState }) => JobRunState);

describe.concurrent('runGlueJob', () => {
  test('a worker killed just after Glue accepts the start leaves exactly one run, even one that has ended', async () => {
    const own = await deploy({ env });
    const { job, runs } = makeJob({ ExecutionProperty: { MaxConcurrentRuns: 9 } });
    const accepted = gate();
    glue.rule(async ({ action, input, forward }) => {
      if (action !== 'StartJobRun' || input.JobName !== job || runs.length > 0) return undefined;
      await forward();
      await accepted.pass();
      return LOST;
    });
    const run = await own.drayage.start('runGlueJob', { job, ...pace });
    await accepted.reached;
    await own.worker.kill();
    accepted.open();
    const [ours] = runs;
    ours.JobRunState = 'SUCCEEDED';
    // Others' runs push it off the first page.
    for (let count = 0; count < 5; count++) glue.addRun(job);
    await own.startWorker();
    expect(await run.result()).toMatchObject({ jobRunId: ours.Id });
    expect(runs).toHaveLength(6);
  });

  test('the SDK does not repeat a start whose answer was lost', async () => {
    const { job, runs } = makeJob();
    glue.quick.add(job);
    glue.rule(({ action, input, forward }) =>
      action === 'StartJobRun' && input.JobName === job ? forward().then(() => LOST) : undefined,
    );
    await drayage.run('runGlueJob', {
      job,
      arguments: { day: '007', '--n': 2 },
      workerType: 'G.2X',
      workers: 4,
      jobTimeout: '90s',
    });
    expect(runs).toMatchObject([
      { Arguments: { '--day': '007', '--n': '2' }, WorkerType: 'G.2X', NumberOfWorkers: 4, Timeout: 2 },
    ]);
  });

  test('a local script runs twice unchanged, then edited; equal file names do not collide', async () => {
    const [bucket, script, job, other] = [
      await makeBucket(),
      join(await scratchFolder(), 'etl.py'),
      unique('job'),
      unique('job'),
    ];
    const runWith = async (text, name = job) => {
      await writeFile(script, text);
      glue.quick.add(name);
      const { definition } = await drayage.run('runGlueJob', {
        job: name,
        script,
        scriptFolder: `s3://${bucket}/scripts/`,
        role,
      });
      return definition;
    };
    const scriptOf = (name) =>
      readText(bucket, glue.jobs.get(name).job.Command.ScriptLocation.replace(`s3://${bucket}/`, ''));
    expect([await runWith('one'), await runWith('one'), await runWith('two')]).toEqual([
      'created',
      'unchanged',
      'unchanged',
    ]);
    await runWith('other', other);
    expect([await scriptOf(job), await scriptOf(other)]).toEqual(['two', 'other']);
    expect(glue.jobs.get(job).runs).toHaveLength(3);
  });

  test('a script beside a pipeline file keeps its braces', async () => {
    const [bucket, folder, job] = [await makeBucket(), await scratchFolder(), unique('job')];
    const text = 'print(f"{{ds}} {x}", "{%s}" % 1, f"{{{x}}}")\r\n';
    await writeFile(join(folder, 'etl.py'), text);
    const tasks = { etl: { run: 'runGlueJob', with: { job, script: 'etl.py', scriptFolder: `s3://${bucket}`, role } } };
    await writeFile(join(folder, 'p.json'), JSON.stringify({ name: 'p', tasks }));
    glue.quick.add(job);
    await drayage.run('runPipeline', { file: join(folder, 'p.json') });
    expect(await readText(bucket, `${job}.py`)).toBe(text);
  });

  test('changed settings are applied, and the others kept', async () => {
    const { job } = makeJob({ Description: 'mine', WorkerType: 'G.1X', NumberOfWorkers: 2, GlueVersion: '4.0' });
    glue.quick.add(job);
    expect(await drayage.run('runGlueJob', { job, glueVersion: '5.0', maxConcurrentRuns: 3 })).toMatchObject({
      definition: 'updated',
    });
    expect(glue.jobs.get(job).job).toMatchObject({
      Description: 'mine',
      NumberOfWorkers: 2,
      GlueVersion: '5.0',
      ExecutionProperty: { MaxConcurrentRuns: 3 },
    });
  });

  test('a missing job or script fails first, and a dry run makes nothing', async () => {
    const [bucket, job] = [await makeBucket(), unique('job')];
    expect(await failureOf(drayage.run('runGlueJob', { job }))).toMatchObject({ type: 'JobNotFound' });
    expect(await failureOf(drayage.run('runGlueJob', { job, role, script: `s3://${bucket}/no.py` }))).toMatchObject({
      type: 'ObjectNotFound',
    });
    const { steps } = await drayage.dryRun('runGlueJob', {
      job,
      role,
      scriptText: 'x',
      scriptFolder: `s3://${bucket}/`,
    });
    expect(steps).toContain(`Create Glue job ${job}`);
    expect([glue.jobs.has(job), await listKeys(bucket)]).toEqual([false, []]);
  });

  test.for(['FAILED', 'STOPPED', 'TIMEOUT', 'ERROR', 'EXPIRED'])(
    "%s fails with Glue's message",
    async (JobRunState) => {
      const { runs, run } = await startRunning();
      Object.assign(runs[0], { JobRunState, ErrorMessage: 'AnalysisException: no column x' });
      expect(await failureOf(run.result())).toMatchObject({
        type: 'JobFailed',
        message: expect.stringMatching(`${JobRunState}:\nAnalysisException: no column x`),
      });
    },
  );

  test("it follows Glue's own retries", async () => {
    const { job, runs, run } = await startRunning({ MaxRetries: 1 });
    Object.assign(runs[0], { JobRunState: 'FAILED', CompletedOn: Date.now() / 1000 });
    await eventually(async () => (await run.progress()).note).toMatch('may retry');
    const retry = glue.addRun(job, { PreviousRunId: runs[0].Id, Attempt: 1, JobRunState: 'SUCCEEDED' });
    expect(await run.result()).toMatchObject({ jobRunId: retry.Id });
  });

  test('it queues on the concurrency limit, where a cancel or the timeout starts nothing', async () => {
    const { job, runs, run: first } = await startRunning();
    const [second, cancelled, late] = await Promise.all(
      [{}, {}, { timeout: '1s' }].map((more) => drayage.start('runGlueJob', { job, ...pace, ...more })),
    );
    for (const run of [second, cancelled])
      await eventually(async () => (await run.progress()).phase).toMatch('Queueing');
    await cancelled.cancel();
    expect(await failureOf(cancelled.result())).toMatchObject({ type: 'Cancelled' });
    expect(await failureOf(late.result())).toMatchObject({
      type: 'Timeout',
      message: expect.stringMatching('never started'),
    });
    expect(statesOf(runs)).toEqual(['RUNNING']);
    glue.quick.add(job);
    runs[0].JobRunState = 'SUCCEEDED';
    await Promise.all([first.result(), second.result()]);
    expect(runs).toHaveLength(2);
  });

  test('cancel, the timeout and terminate stop the run', async () => {
    const [cancelled, late, terminated] = await Promise.all([
      startRunning(),
      startRunning({}, { timeout: '3s' }),
      startRunning(),
    ]);
    await Promise.all([cancelled.run.cancel(), terminated.run.handle.terminate()]);
    expect(await failureOf(cancelled.run.result())).toMatchObject({ type: 'Cancelled' });
    expect(await failureOf(late.run.result())).toMatchObject({ type: 'Timeout' });
    expect(statesOf([...cancelled.runs, ...late.runs])).toEqual(['STOPPED', 'STOPPED']);
    await eventually(() => statesOf(terminated.runs)).toEqual(['STOPPED']);
  });
});

describe.concurrent('Glue workflows', () => {
  const triggersOf = (workflow) => [...glue.triggers.values()].filter(({ WorkflowName }) => WorkflowName === workflow);

  test('creating one is idempotent, and a change is applied', async () => {
    const [bucket, workflow, first, second] = [await makeBucket(), unique('flow'), makeJob().job, makeJob().job];
    const event = { folder: `s3://${bucket}/in/`, suffix: '.csv', role, batchSize: 10, batchWindow: '2m' };
    const input = { workflow, jobs: [{ job: first, arguments: { mode: 'map' } }, second], event };
    const made = await drayage.run('createGlueWorkflow', input);
    expect(await drayage.run('createGlueWorkflow', input)).toEqual({ ...made, created: false });
    expect(triggersOf(workflow)).toMatchObject([
      {
        Type: 'CONDITIONAL',
        StartOnCreation: true,
        Predicate: { Conditions: [{ JobName: first, State: 'SUCCEEDED' }] },
        Actions: [{ JobName: second }],
      },
      {
        Type: 'EVENT',
        EventBatchingCondition: { BatchSize: 10, BatchWindow: 120 },
        Actions: [{ JobName: first, Arguments: { '--mode': 'map' } }],
      },
    ]);
    const [events, Rule] = [new EventBridge(stack.aws), made.ruleArn.split('/').at(-1)];
    expect(JSON.parse((await events.describeRule({ Name: Rule })).EventPattern).detail).toEqual({
      bucket: { name: [bucket] },
      object: { key: [{ wildcard: 'in/*.csv' }] },
    });
    expect((await events.listTargetsByRule({ Rule })).Targets).toMatchObject([
      { Arn: `arn:aws:glue:${stack.aws.region}:123456789012:workflow/${workflow}`, RoleArn: role },
    ]);
    // moto does not report this setting back.
    expect(
      s3.calls.filter(({ url, body }) => url.includes(bucket) && body.includes('<EventBridgeConfiguration')),
    ).not.toEqual([]);

    await drayage.run('createGlueWorkflow', { workflow, jobs: [first], event: { ...event, batchSize: 3 } });
    expect(triggersOf(workflow)).toMatchObject([{ EventBatchingCondition: { BatchSize: 3 } }]);
    await drayage.run('createGlueWorkflow', { workflow, jobs: [first] });
    expect(triggersOf(workflow)).toMatchObject([{ Type: 'ON_DEMAND' }]);
    expect((await events.listRules({ NamePrefix: Rule })).Rules).toEqual([]);
  });

  test("a missing job or someone else's trigger is refused before anything is made", async () => {
    const workflow = unique('flow');
    expect(await failureOf(drayage.run('createGlueWorkflow', { workflow, jobs: ['none'] }))).toMatchObject({
      type: 'JobNotFound',
    });
    glue.triggers.set(`${workflow}-on-demand`, { Name: `${workflow}-on-demand`, WorkflowName: 'other' });
    expect(await failureOf(drayage.run('createGlueWorkflow', { workflow, jobs: [makeJob().job] }))).toMatchObject({
      type: 'TriggerExists',
    });
    expect(glue.workflows.has(workflow)).toBe(false);
  });

  async function startFlow(loseAnswer = false) {
    const [workflow, runs] = [unique('flow'), []];
    glue.workflows.set(workflow, { runs });
    glue.rule(({ action, input, forward }) =>
      loseAnswer && action === 'StartWorkflowRun' && input.Name === workflow ? forward().then(() => LOST) : undefined,
    );
    const run = await drayage.start('runGlueWorkflow', { workflow, properties: { day: 1 }, ...pace });
    await eventually(() => runs.length).toBe(1);
    return { run, runs };
  }
  const graphOf = (...JobRuns) => ({ Nodes: [{ Name: 'check', JobDetails: { JobRuns } }] });
  const failed = { JobRunState: 'FAILED', ErrorMessage: 'no rows' };

  test('a run starts once, and a job that succeeds on a retry has not failed', async () => {
    const { run, runs } = await startFlow(true);
    const Graph = graphOf(failed, { JobRunState: 'SUCCEEDED' });
    Object.assign(runs[0], { Status: 'COMPLETED', Graph, Statistics: { FailedActions: 1, SucceededActions: 1 } });
    expect(await run.result()).toEqual({ workflowRunId: runs[0].WorkflowRunId, actionsSucceeded: 1 });
    expect(runs).toMatchObject([{ WorkflowRunProperties: { day: '1' } }]);
  });

  test('a COMPLETED run with a failed job fails, and cancel stops a run', async () => {
    const [broken, cancelled] = await Promise.all([startFlow(), startFlow()]);
    Object.assign(broken.runs[0], { Status: 'COMPLETED', Graph: graphOf(failed) });
    expect((await failureOf(broken.run.result())).message).toMatch('check ended FAILED: no rows');
    await cancelled.run.cancel();
    await failureOf(cancelled.run.result());
    expect(cancelled.runs[0].Status).toBe('STOPPED');
  });
});
