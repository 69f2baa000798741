import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { listKeys, makeBucket, putObjects, readText } from '../support/aws.js';
import { gate } from '../support/proxy.js';
import { deploy, eventually, failureOf, openChildren, scratchFolder } from '../support/stack.js';
import { deployHere, fail, statesOf, step, writePipeline } from './support.js';

let drayage, start, run, dray;
beforeAll(async () => {
  ({ drayage, start, run, dray } = await deployHere({
    variables: { tier: 'any', team: 'data' },
    environments: { prod: { variables: { tier: 'prod' } } },
  }));
});

const echo = (value, more) => ({ run: 'noop', with: { value }, ...more });

describe.concurrent('order', () => {
  test('independent tasks run at once, and a task waits for all its parents', async () => {
    const [left, right] = [gate(), gate()];
    const last = step();
    const running = await start({
      left: step(() => left.pass()),
      right: step(() => right.pass()),
      last: { ...last, after: ['left', 'right'] },
    });
    await Promise.all([left.reached, right.reached]);
    left.open();
    await eventually(async () => (await running.progress()).detail.tasks.map(({ state }) => state)).toEqual([
      'succeeded',
      'running',
      'pending',
    ]);
    expect(last.calls).toEqual([]);
    right.open();
    expect(statesOf(await running.result())).toEqual({ left: 'succeeded', right: 'succeeded', last: 'succeeded' });
  });

  test('each `when` follows its parents, and a cleanup does not save the run', async () => {
    const error = await failureOf(
      run({
        good: echo(1),
        bad: step(fail('no disk')),
        child: echo(1, { after: 'bad' }),
        grandchild: echo(1, { after: 'child' }),
        tidy: echo('{{ tasks.bad.state }}: {{ tasks.bad.error.message }}', {
          after: ['good', 'grandchild'],
          when: 'all_done',
        }),
        either: echo(1, { after: ['good', 'bad'], when: 'one_success' }),
        rescue: echo(1, { after: ['good', 'bad'], when: 'one_failed' }),
        needless: echo(1, { after: 'good', when: 'one_failed' }),
        afterNeedless: echo(1, { after: 'needless' }),
      }),
    );
    expect(error).toMatchObject({ type: 'PipelineFailed', message: expect.stringContaining('bad: no disk') });
    expect(statesOf(error.details)).toEqual({
      good: 'succeeded',
      bad: 'failed',
      child: 'upstream_failed',
      grandchild: 'upstream_failed',
      tidy: 'succeeded',
      either: 'succeeded',
      rescue: 'succeeded',
      needless: 'skipped',
      afterNeedless: 'skipped',
    });
    expect(error.details.tasks.tidy.result.value).toBe('failed: no disk');
  });

  test('forEach gives results in order, within the concurrency', async () => {
    let [open, most] = [0, 0];
    const double = async (value) => {
      most = Math.max(most, ++open);
      await sleep(50);
      open--;
      return value * 2;
    };
    const { tasks } = await run(
      {
        list: echo([1, 2, 3, 4, 5]),
        each: { ...step(double, '{{ item }}'), after: 'list', forEach: '{{ tasks.list.result.value }}' },
        none: echo(1, { forEach: [] }),
        sum: echo('{{ tasks.each.result | sum }}', { after: ['each', 'none'] }),
      },
      { concurrency: 2 },
    );
    expect([tasks.each.result, tasks.none.result, tasks.sum.result.value]).toEqual([[2, 4, 6, 8, 10], [], 30]);
    expect(most).toBeLessThanOrEqual(2);
  });

  test('cancelling stops the running tasks and starts no others', async () => {
    const reached = gate();
    const slow = step((_, { signal }) => Promise.race([reached.pass(), once(signal, 'abort').then(fail('stopped'))]));
    const next = step();
    const running = await start({ slow, next: { ...next, after: 'slow', when: 'all_done' } });
    await reached.reached;
    await running.cancel();
    expect((await failureOf(running.result())).type).toBe('Cancelled');
    expect((await running.progress()).detail.counts).toEqual({ cancelled: 1, pending: 1 });
    expect(next.calls).toEqual([]);
  });
});

describe.concurrent('tries', () => {
  test('a task is tried as often as it says, under one idempotency key', async () => {
    const keys = new Set();
    const flaky = step((_, { attempt, idempotencyKey }) =>
      keys.add(idempotencyKey) && attempt < 3 ? fail('not yet')() : 'done',
    );
    const [never, single] = [step(fail('never')), step(fail('single'))];
    const { details } = await failureOf(
      run({ flaky, never, single: { ...single, retries: 0 } }, { defaults: { retries: 2, retryDelay: '10ms' } }),
    );
    expect(details.tasks.flaky).toEqual({ state: 'succeeded', attempts: 3, result: 'done' });
    expect([keys.size, never.calls.length, single.calls.length]).toEqual([1, 3, 1]);
  });

  test('a timeout ends code that ignores its signal, and an operation', async () => {
    const bucket = await makeBucket();
    const { details } = await failureOf(
      run({
        stuck: { ...step(() => gate().pass()), timeout: '300ms' },
        wait: {
          run: 'waitForStablePrefix',
          with: { prefix: `s3://${bucket}/` },
          timeout: '1s',
          retries: 1,
          retryDelay: '0s',
        },
      }),
    );
    expect(details.tasks).toMatchObject({
      stuck: { error: { type: 'Timeout' } },
      wait: { error: { type: 'Timeout' }, attempts: 2 },
    });
  });

  test('a retried inner pipeline does not repeat its tasks that succeeded', async () => {
    const first = step();
    const second = step(() => (second.calls.length < 2 ? fail('once')() : 'ok'));
    const definition = { name: 'inner', tasks: { first, second: { ...second, after: 'first' } } };
    const { tasks } = await run({ inner: { run: 'runPipeline', with: { definition }, retries: 1, retryDelay: '0s' } });
    expect(tasks.inner.result.tasks.second.result).toBe('ok');
    expect([first.calls.length, second.calls.length]).toEqual([1, 2]);
  });

  test('retry runs only what failed or did not run, down to items and inner tasks', async () => {
    let mended = false;
    const failOn = (bad) => (value) => (value === bad && !mended ? fail('broken')() : value);
    const [source, each, innerGood, innerBad] = [
      step(() => 7),
      step(failOn('b'), '{{ item }}'),
      step(),
      step(failOn(null)),
    ];
    const first = await start(
      {
        source,
        each: { ...each, forEach: ['a', 'b', 'c'] },
        inner: { run: 'runPipeline', with: { definition: { name: 'inner', tasks: { innerGood, innerBad } } } },
        last: echo(['{{ tasks.source.result }}', '{{ tasks.each.result }}', '{{ ds }}', '{{ params.p }}'], {
          after: ['source', 'each', 'inner'],
        }),
      },
      { input: { date: '2020-02-03', params: { p: 5 } } },
    );
    expect((await failureOf(first.result())).message).toContain('each: 1 of 3 items failed. Item 1: broken');
    await failureOf((await drayage.pipelines.retry(first.id)).result());
    mended = true;
    const { stdout } = await dray(['pipeline', 'retry', first.id, '--json']);
    expect(JSON.parse(stdout).tasks.last.result.value).toEqual([7, ['a', 'b', 'c'], '2020-02-03', 5]);
    expect((await drayage.pipelines.retry(first.id)).id).toBe(`${first.id}-retry-2`);
    expect([source, each, innerGood, innerBad].map(({ calls }) => calls.length)).toEqual([1, 5, 1, 3]);
  });

  test('a task whose own run was terminated is run again only by force', async () => {
    const bucket = await makeBucket();
    const wait = { run: 'waitForKeys', with: { keys: [`s3://${bucket}/go`] }, retries: 5, retryDelay: '0s' };
    const running = await start({ wait });
    await eventually(() => openChildren(drayage, running)).toHaveLength(1);
    await drayage.getRun((await openChildren(drayage, running))[0]).handle.terminate();
    expect((await failureOf(running.result())).details.tasks.wait.attempts).toBeUndefined();
    await putObjects(bucket, { go: '' });
    const retry = async (options) => (await drayage.pipelines.retry(running.id, options)).result();
    expect((await failureOf(retry())).type).toBe('MayHaveApplied');
    expect(statesOf(await retry({ force: true }))).toEqual({ wait: 'succeeded' });
  });

  test('a terminated run can be retried', async () => {
    const held = gate();
    const [first, second] = [step(() => 1), step(() => second.calls.length > 1 || held.pass())];
    const running = await start({ first, second: { ...second, after: 'first' } });
    await held.reached;
    await running.handle.terminate();
    const result = await (await drayage.pipelines.retry(running.id)).result();
    expect(statesOf(result)).toEqual({ first: 'succeeded', second: 'succeeded' });
    expect(first.calls).toHaveLength(1);
  });
});

describe.concurrent('inputs', () => {
  test('templates see params, variables, the event, dates and typed results', async () => {
    const { tasks } = await run(
      {
        first: echo({ n: 3, list: [true, null], text: '{{ event.key }}' }),
        second: echo(
          [
            '{{ tasks.first.result.value }}',
            '{{ params.day }}/{{ params.who }}',
            '{{ vars }}',
            '{{ data_interval_start }}',
          ],
          { after: 'first' },
        ),
      },
      {
        schedule: '0 2 * * *',
        params: { day: '{{ ds_nodash }}', who: 'nobody' },
        input: { params: { who: 'me' }, environment: 'prod', date: '2024-03-01T02:00:00Z', event: { key: '{{ ds }}' } },
      },
    );
    expect(tasks.second.result.value).toEqual([
      { n: 3, list: [true, null], text: '{{ ds }}' },
      '20240301/me',
      { tier: 'prod', team: 'data' },
      '2024-02-29T02:00:00+00:00',
    ]);
  });

  test.each([
    [{ run: 'stpe' }, {}, /test\.yaml:\d+: tasks\.late\.run: .*Did you mean "step"/],
    [{ run: 'step', with: { id: 'x', value: 1, extra: 1 } }, {}, /unknown field "extra"/],
    [echo('{{ params.absent }}'), {}, /undefined variable: params\.absent/],
    [echo('{{ vars.absent }}'), {}, /undefined variable: vars\.absent/],
    [echo('{{ params.day }}'), { params: { dya: 1 } }, /no param "dya"/],
    [echo(1), { environment: 'prdo' }, /no environment "prdo"/],
    [{ run: 'runPipeline', with: { name: 'nowhere' } }, {}, /No pipeline "nowhere"/],
    [{ run: 'waitForStablePrefix', with: { prefix: 's3://b/', connection: 'nope' } }, {}, /no connection "nope"/],
    [echo(1, { alerts: [{ on: 'failed', to: 'pager' }] }), {}, /has no "pager"/],
  ])('%j is refused before anything runs', async (late, input, message) => {
    const early = step();
    const file = await writePipeline({ name: 'test', tasks: { early, late: { ...late, after: 'early' } } });
    expect((await failureOf(drayage.run('runPipeline', { file, ...input }))).message).toMatch(message);
    expect(early.calls).toEqual([]);
  });

  test('a file runs another beside it, and keeps what it started with', async () => {
    const [folder, held] = [await scratchFolder(), gate()];
    await writePipeline({ name: 'inner', tasks: { say: echo('{{ params.word }} {{ ds }}') } }, folder);
    const inner = {
      run: 'runPipeline',
      after: 'wait',
      with: { file: 'inner.yaml', params: { word: '{{ tasks.wait.result }}' } },
    };
    const file = await writePipeline(
      { name: 'outer', tasks: { wait: step(() => held.pass().then(() => 'hello')), inner } },
      folder,
    );
    const running = await drayage.start('runPipeline', { file, date: '2021-05-06' });
    await held.reached;
    await writePipeline({ name: 'inner', tasks: { say: echo('changed') } }, folder);
    held.open();
    expect((await running.result()).tasks.inner.result.tasks.say.result.value).toBe('hello 2021-05-06');
  });

  test('the worker reads a file from a bucket, but never from its own disk', async () => {
    const bucket = await makeBucket({
      'p/a.yaml': stringify({ name: 'a', tasks: { b: { run: 'runPipeline', with: { file: 'b.yaml' } } } }),
      'p/b.yaml': stringify({ name: 'b', tasks: { c: echo(4) } }),
    });
    const { tasks } = await drayage.run('runPipeline', { file: `s3://${bucket}/p/a.yaml` });
    expect(tasks.b.result.tasks.c.result).toEqual({ value: 4 });
    const file = await writePipeline({ name: 'local', tasks: { c: echo(4) } });
    const direct = await drayage.temporal.workflow.start('runPipeline', {
      args: [{ file }],
      taskQueue: drayage.taskQueue,
      workflowId: bucket,
    });
    expect((await failureOf(drayage.getRun(direct.workflowId).result())).message).toContain('its own disk');
  });

  test('a dry run lists the tasks in order and runs none', async () => {
    const first = step();
    const plan = await drayage.dryRun('runPipeline', {
      definition: { name: 'dry', tasks: { second: echo(1, { after: 'first' }), first } },
    });
    expect([plan.steps, first.calls]).toEqual([['first: step', 'second: noop, after first'], []]);
  });
});

describe('size', () => {
  test('a definition and a result over the payload limit pass by reference', async () => {
    const big = randomBytes(2_400_000).toString('base64');
    const running = await start(
      {
        make: step(() => big),
        take: { ...step((value) => value === big, '{{ tasks.make.result }}'), after: 'make' },
        pad: echo('{{ params.pad | size }}'),
      },
      { params: { pad: 'select 1; '.repeat(300_000) } },
    );
    const { tasks } = await running.result();
    expect(tasks).toMatchObject({
      make: { stored: { parts: 4 } },
      take: { result: true },
      pad: { result: { value: 3_000_000 } },
    });
    expect((await drayage.pipelines.results(running.id)).tasks.make.result === big).toBe(true);
    expect((await running.handle.describe()).historySize).toBeLessThan(100_000);
  });

  test('many large inputs and results at once stay within one message', async () => {
    const forEach = Array.from({ length: 80 }, (_, at) => at);
    const running = await start(
      {
        each: echo('{{ item }}{{ params.pad }}', { forEach }),
        last: echo('{{ tasks.each.result[79].value | size }}', { after: 'each' }),
      },
      { params: { pad: 'x'.repeat(30_000) } },
    );
    expect((await running.result()).tasks.last.result.value).toBe(30_002);
  });

  test('a long run moves to a new history, and runs everything once', async () => {
    const work = step((value) => (value === 3 ? fail('three')() : value), '{{ item }}');
    const forEach = Array.from({ length: 1000 }, (_, at) => at);
    const running = await start({
      first: echo('kept'),
      work: { ...work, after: 'first', forEach },
      last: echo(['{{ tasks.first.result.value }}', '{{ tasks.work.result | compact | sum }}'], {
        after: 'work',
        when: 'all_done',
      }),
    });
    const error = await failureOf(running.result());
    expect(error.message).toContain('1 of 1000 items failed');
    expect(error.details.tasks.last.result.value).toEqual(['kept', 499_497]);
    expect(work.calls.toSorted((left, right) => left - right)).toEqual(forEach);
    expect((await running.handle.describe()).runId).not.toBe(running.handle.firstExecutionRunId);
  });
});

test('a run outlives its worker, and repeats nothing', async () => {
  const own = await deploy();
  const bucket = await makeBucket();
  const write = (key, after) => ({
    run: 'createObject',
    after,
    with: { destination: `s3://${bucket}/${key}`, text: key },
  });
  const wait = { run: 'waitForKeys', after: 'before', with: { keys: [`s3://${bucket}/go`], checkEvery: '2s' } };
  const running = await own.drayage.start('runPipeline', {
    definition: { name: 'crash', tasks: { before: write('before'), wait, after: write('after', 'wait') } },
  });
  await eventually(async () => (await running.status()).progress?.done).toBe(1);
  await own.worker.kill();
  await putObjects(bucket, { before: 'changed since', go: '' });
  await own.startWorker();
  await running.result();
  expect([await listKeys(bucket), await readText(bucket, 'before')]).toEqual([
    ['after', 'before', 'go'],
    'changed since',
  ]);
});
