import { rm, writeFile } from 'node:fs/promises';
import { CronExpressionParser } from 'cron-parser';
import { beforeAll, describe, expect, test } from 'vitest';
import { firesBetween } from '../../src/client/pipeline-fires.js';
import { gate } from '../support/proxy.js';
import { eventually, failureOf, scratchFolder, unique } from '../support/stack.js';
import { deployHere, step, writePipeline } from './support.js';

let drayage, dray, taskQueue;
beforeAll(async () => {
  ({ drayage, dray, taskQueue } = await deployHere({ environments: { prod: { variables: { tier: 'prod' } } } }));
});

const YEARLY = '0 0 1 1 *';
const handleOf = (name) => drayage.temporal.schedule.getHandle(`${taskQueue}:${name}`);
const changesOf = (changes) => Object.fromEntries(changes.map(({ name, change }) => [name, change]));
const listed = async (name) => (await drayage.pipelines.list()).find((pipeline) => pipeline.name === name);

async function synced(schedule, task = { run: 'noop' }, more = {}) {
  const pipeline = { name: unique('p'), schedule, tasks: { task }, ...more };
  const file = await writePipeline(pipeline);
  const [{ scheduleId, problem }] = await drayage.pipelines.sync([file]);
  expect(problem).toBeUndefined();
  const fires = async (from, to) =>
    (await firesBetween(drayage, scheduleId, new Date(from), new Date(to))).map((fire) => fire.toISOString());
  return { name: pipeline.name, pipeline, file, fires };
}

describe.concurrent('Temporal fires when cron would', () => {
  test('a day of the month or a day of the week', async () => {
    const { fires } = await synced('0 6 13 * 5');
    expect((await fires('2024-08-01', '2024-08-20')).map((fire) => fire.slice(8, 13))).toEqual([
      '02T06',
      '09T06',
      '13T06',
      '16T06',
    ]);
  });

  test.each([
    '0 0 12 * * ',
    '15 3 * * 7',
    '0 9 * jan,JUL mon-fri',
    '0 0 */10 * 1',
    '0 0 L * *',
    '0 0 1,L 2 *',
    '0 0 * * 5L',
    '0 0 * * 2#3',
    '5/20 4 1 * *',
    '@weekly',
  ])('%s', async (cron) => {
    const [from, to] = ['2023-01-01T00:00:01Z', '2024-12-31T12:00:00Z'];
    const expected = [...CronExpressionParser.parse(cron.trim(), { tz: 'UTC', currentDate: from, endDate: to })];
    expect(await (await synced(cron)).fires(from, to)).toEqual(expected.map((fire) => fire.toISOString()));
  });

  test('in a time zone, from a start date to the end of an end date', async () => {
    const { fires } = await synced({
      cron: '0 7 * * *',
      timezone: 'Asia/Taipei',
      start: '2040-01-02',
      end: '2040-01-03',
    });
    expect(await fires('2039-01-01', '2041-01-01')).toEqual(['2040-01-01T23:00:00.000Z', '2040-01-02T23:00:00.000Z']);
  });

  test.each([
    ['Europe/Berlin', '30 2 * * *', '2025-03-30', '2025-03-29T01:30 2025-03-30T01:30'],
    ['Europe/Berlin', '30 2 * * *', '2025-03-31', '2025-03-30T01:30 2025-03-31T00:30'],
    ['Europe/Berlin', '30 2 * * *', '2025-10-26', '2025-10-25T00:30 2025-10-26T00:30'],
    ['Europe/Berlin', '30 2 * * *', '2025-10-27', '2025-10-26T00:30 2025-10-27T01:30'],
    ['America/New_York', '30 1 * * *', '2025-11-02', '2025-11-01T05:30 2025-11-02T05:30'],
    ['America/Santiago', '@daily', '2025-09-07', '2025-09-06T04:00 2025-09-07T04:00'],
  ])('once as the clocks change: %s, %s, %s', async (timezone, cron, day, interval) => {
    const task = step(undefined, '{{ data_interval_start | slice: 0, 16 }} {{ ts | slice: 0, 16 }}');
    const { name } = await synced({ cron, timezone }, task, { paused: true });
    expect(await drayage.pipelines.backfill(name, { from: day, to: day })).toHaveLength(1);
    // Backfills run in order, so this one's end shows that the day's runs are over.
    await drayage.pipelines.backfill(name, { from: '2025-12-01', to: '2025-12-01' });
    await eventually(() => task.calls.at(-1)).toContain('2025-12-01');
    expect(task.calls.slice(0, -1)).toEqual([interval]);
  });
});

describe.concurrent('runs', () => {
  test('by default one at a time, with no catch-up', async () => {
    const task = step();
    const { name } = await synced({ cron: YEARLY, start: '2020-01-01' }, task);
    expect(await handleOf(name).describe()).toMatchObject({
      policies: { overlap: 'SKIP', catchupWindow: 300_000 },
      info: { numActionsTaken: 0 },
    });
  });

  test('a backfill runs both ends in order, each with its own dates', async () => {
    const task = step(undefined, '{{ data_interval_start }} {{ execution_date }}');
    const { name } = await synced('@daily', task, { paused: true });
    const { stdout } = await dray(['pipeline', 'backfill', name, '--from', '2024-01-01', '--to', '2024-01-02']);
    expect(stdout).toContain('2 runs are queued');
    await eventually(() => task.calls).toEqual([
      '2023-12-31T00:00:00+00:00 2024-01-01T00:00:00+00:00',
      '2024-01-01T00:00:00+00:00 2024-01-02T00:00:00+00:00',
    ]);
  });

  test('catchUp runs the fires since the start', async () => {
    const task = step(undefined, '{{ ds }}');
    const year = new Date().getUTCFullYear();
    await synced({ cron: YEARLY, start: `${year - 1}-01-01`, catchUp: true }, task);
    await eventually(() => task.calls).toEqual([`${year - 1}-01-01`, `${year}-01-01`]);
  });

  test.each([undefined, 3000])('@once runs once, even after an edit (start in %s ms)', async (delay) => {
    const task = step();
    const start = delay && new Date(Date.now() + delay).toISOString();
    const { name, pipeline, file } = await synced({ cron: '@once', start }, task);
    await eventually(async () => (await listed(name)).lastRun?.state).toBe('completed');
    await writeFile(file, JSON.stringify({ ...pipeline, description: 'edited' }));
    expect(changesOf(await drayage.pipelines.sync([file]))).toEqual({ [name]: 'updated' });
    expect((await handleOf(name).describe()).info.numActionsTaken).toBe(1);
    expect([task.calls.length, (await listed(name)).nextFires]).toEqual([1, []]);
  });

  test.each([
    [{ cron: '@once' }, 1],
    [{ cron: YEARLY, start: `${new Date().getUTCFullYear() - 1}-01-01`, catchUp: true }, 2],
  ])('%j runs when it is enabled, once however many sync it', async (schedule, runs) => {
    const task = step();
    const { name, pipeline, file } = await synced(schedule, task, { paused: true });
    expect((await handleOf(name).describe()).info.numActionsTaken).toBe(0);
    await writeFile(file, JSON.stringify({ ...pipeline, paused: false }));
    await Promise.all([1, 2, 3].map(() => drayage.pipelines.sync([file])));
    await eventually(async () => (await handleOf(name).describe()).info).toMatchObject({
      numActionsTaken: runs,
      runningActions: [],
    });
    expect(task.calls).toHaveLength(runs);
  });

  test('by name, with or without a schedule, in the environment that it was synced for', async () => {
    const name = unique('named');
    const file = await writePipeline({
      name,
      tasks: { say: { run: 'noop', with: { value: '{{ vars.tier }} {{ params.n }}' } } },
    });
    await dray(['pipeline', 'sync', file, '--env', 'prod']);
    const { tasks } = await drayage.run('runPipeline', { name, environment: 'prod', params: { n: 1 } });
    expect(tasks.say.result.value).toBe('prod 1');
    expect((await failureOf(drayage.run('runPipeline', { name }))).type).toBe('PipelineNotFound');
    await eventually(async () => (await listed(name)).lastRun?.state).toBe('completed');
    expect((await dray(['pipeline', 'list'])).stdout).toMatch(new RegExp(`${name} \\(prod\\) +paused +- +completed`));
  });

  test('pipelines that run each other by name are refused', async () => {
    const [folder, one, other] = [await scratchFolder(), unique('one'), unique('other')];
    await writePipeline({ name: one, tasks: { a: { run: 'runPipeline', with: { name: other } } } }, folder);
    await writePipeline({ name: other, tasks: { a: { run: 'runPipeline', with: { name: one } } } }, folder);
    await drayage.pipelines.sync([folder]);
    expect((await failureOf(drayage.run('runPipeline', { name: one }))).message).toContain('a cycle');
  });

  test('a run goes on with its definition when the schedule is edited and removed', async () => {
    const [held, second] = [gate(), step()];
    const { file } = await synced('@once', undefined, {
      tasks: { first: step(() => held.pass()), second: { ...second, after: 'first' } },
    });
    await held.reached;
    await rm(file);
    await drayage.pipelines.sync([file.replace(/[^/]+$/, '')]);
    held.open();
    await eventually(() => second.calls).toHaveLength(1);
  });
});

describe.concurrent('sync', () => {
  const pipeline = (name, more) => ({ name, schedule: YEARLY, tasks: { a: { run: 'noop' } }, ...more });

  test('creates, updates, pauses and removes, and leaves what is still in the folder', async () => {
    const [folder, a, b] = [await scratchFolder(), unique('a'), unique('b')];
    const sync = async (paths, options) => changesOf(await drayage.pipelines.sync(paths, options));
    const [fileA, fileB] = [await writePipeline(pipeline(a), folder), await writePipeline(pipeline(b), folder)];
    expect(await sync([folder], { dryRun: true })).toEqual({ [a]: 'created', [b]: 'created' });
    expect(await sync([folder])).toEqual({ [a]: 'created', [b]: 'created' });
    expect(await listed(a)).toMatchObject({ state: 'active', nextFires: { length: 3 } });
    expect(await sync([fileA])).toEqual({ [a]: 'unchanged' });
    for (const paused of [true, undefined]) {
      await writePipeline(pipeline(a, { paused }), folder);
      expect(await sync([fileA, fileB])).toEqual({ [a]: 'updated', [b]: 'unchanged' });
      expect((await handleOf(a).describe()).state.paused).toBe(paused === true);
    }
    await writeFile(fileB, 'name: [');
    expect((await failureOf(sync([folder]))).type).toBe('InvalidPipeline');
    expect(await sync([fileA])).toEqual({ [a]: 'unchanged' });
    await rm(fileB);
    expect(await sync([fileA])).toEqual({ [a]: 'unchanged', [b]: 'removed' });
    expect(await listed(b)).toBeUndefined();
  });

  test('touches no schedule that something else made', async () => {
    const [theirs, foreign] = [unique('theirs'), unique('foreign')];
    await drayage.pipelines.sync([await writePipeline(pipeline(theirs))]);
    const action = { type: 'startWorkflow', workflowType: 'other', taskQueue: 'other' };
    const handle = await drayage.temporal.schedule.create({ scheduleId: `${taskQueue}:${foreign}`, spec: {}, action });
    const folder = await scratchFolder();
    for (const name of [theirs, foreign]) await writePipeline(pipeline(name), folder);
    const { exitCode, stderr } = await dray(['pipeline', 'sync', folder]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('--take-over')]);
    expect(changesOf(await drayage.pipelines.sync([folder], { takeOver: true }))).toEqual({
      [theirs]: 'created',
      [foreign]: 'refused',
    });
    expect((await handle.describe()).action.workflowType).toBe('other');
    await handle.delete();
  });

  test('keeps a pause that someone made by hand', async () => {
    const { name, file, pipeline: written } = await synced(YEARLY);
    await handleOf(name).pause('Incident');
    await eventually(async () => (await listed(name)).note).toBe('Incident');
    expect(changesOf(await drayage.pipelines.sync([file]))).toEqual({ [name]: 'unchanged' });
    await writeFile(file, JSON.stringify({ ...written, schedule: '@daily' }));
    expect(changesOf(await drayage.pipelines.sync([file]))).toEqual({ [name]: 'updated' });
    expect((await handleOf(name).describe()).state).toMatchObject({ paused: true, note: 'Incident' });
  });
});
