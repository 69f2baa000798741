import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import getPort from 'get-port';
import { Client } from '@temporalio/client';
import { expect, test } from 'vitest';
import { csvOf, isWriteTo } from '../dynamodb/support.js';
import { makeBucket, makeTable } from '../support/aws.js';
import { awsError, gate, serve, startProxy } from '../support/proxy.js';
import { deploy, eventually, failureOf, scratchFolder, stack, unique } from '../support/stack.js';

const address = async () => `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`;

test.concurrent('a worker logs JSON with run ids, serves metrics, and is unready while it drains', async () => {
  const [healthAddress, metricsAddress] = [await address(), await address()];
  const proxy = await startProxy(stack.aws.endpoint);
  const { drayage, worker } = await deploy({
    env: { AWS_ENDPOINT_URL: proxy.url },
    config: { worker: { healthAddress, metricsAddress } },
  });
  const health = () =>
    Promise.all(['healthz', 'readyz'].map(async (path) => (await fetch(`http://${healthAddress}/${path}`)).status));
  expect(await health()).toEqual([200, 200]);
  expect(worker.log).not.toContain('No workflows registered');

  const [bucket, table] = await Promise.all([makeBucket({ 'a.csv': `${csvOf(3)}1,2,3\n` }), makeTable()]);
  const input = { source: `s3://${bucket}/a.csv`, table, maxBadRows: 1 };
  const throttles = [awsError('ThrottlingException')];
  proxy.rule((call) => (isWriteTo(table)(call) ? throttles.pop() : undefined));
  await drayage.run('loadIntoTable', input);
  const metrics = await (await fetch(`http://${metricsAddress}/metrics`)).text();
  expect(metrics).toMatch(/drayage_items_total{.*operation="loadIntoTable".*} 3\n/);
  expect(metrics).toMatch(/drayage_rejects_total{.*} 1\n/);
  expect(metrics).toMatch(/drayage_throttles_total{.*} 1\n/);
  expect(metrics).toContain('temporal_workflow_completed');

  const id = unique('run');
  await failureOf(drayage.run('loadIntoTable', { ...input, table: 'absent' }, { id }));
  const logged = () =>
    worker.log
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const entry = { workflowId: id, level: 'WARN', error: expect.objectContaining({ type: 'TableNotFound' }) };
  await eventually(logged).toContainEqual(expect.objectContaining(entry));

  const held = gate();
  proxy.rule((call) => (isWriteTo(table)(call) ? held.pass() : undefined));
  await drayage.start('loadIntoTable', input);
  await held.reached;
  const ended = worker.kill('SIGTERM');
  await eventually(health).toEqual([200, 503]);
  held.open();
  expect((await ended).exitCode).toBe(0);
});

test.concurrent('a worker that cannot start says why, and exits', async () => {
  const healthAddress = new URL(await serve(() => {})).host;
  const { dray } = await deploy({ workers: 0, config: { worker: { healthAddress } } });
  const { exitCode, stderr } = await dray(['worker']);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('address already in use')]);
});

test.concurrent('a payload codec keeps inputs and results out of history, and ids still join', async ({ expect }) => {
  const codec = join(await scratchFolder(), 'codec.mjs');
  const flip =
    'async (payloads) => payloads.map((payload) => ({ ...payload, data: payload.data.map((byte) => byte ^ 0x5a) }))';
  await writeFile(codec, `export default { encode: ${flip}, decode: ${flip} };`);
  const { dray, drayage } = await deploy({ env: { DRAYAGE_PAYLOAD_CODEC: codec } });
  const [id, table] = [unique('run'), unique('table')];
  const create = async () =>
    JSON.parse(
      (await dray(['run', 'createTable', '--table', table, '--partition-key', 'id', '--id', id, '--json'])).stdout,
    );
  expect([await create(), await create()]).toMatchObject([{ created: true }, { created: true }]);
  const { history } = await drayage.temporal.workflowService.getWorkflowExecutionHistory({
    namespace: stack.temporal.namespace,
    execution: { workflowId: id },
  });
  expect(Buffer.from(history.constructor.encode(history).finish()).includes(table)).toBe(false);

  // Those who share the namespace, and lack the codec, can still list what it holds.
  const action = { type: 'startWorkflow', workflowType: 'theirs', taskQueue: 'theirs' };
  const dataConverter = { payloadCodecs: [(await import(codec)).default] };
  const theirs = new Client({ ...stack.temporal, connection: drayage.temporal.connection, dataConverter });
  const schedule = await theirs.schedule.create({ scheduleId: id, spec: {}, action, memo: { owner: 'them' } });
  await expect.poll(async () => (await drayage.list({ limit: 1000 })).map((run) => run.id)).toContain(id);
  await expect
    .poll(async () => JSON.stringify(await drayage.temporal.workflowService.listSchedules(stack.temporal)))
    .toContain(id);
  expect(await drayage.pipelines.list()).toEqual([]);
  await schedule.delete();
});
