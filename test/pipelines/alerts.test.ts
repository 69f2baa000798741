import { text } from 'node:stream/consumers';
import { SNS } from '@aws-sdk/client-sns';
import { beforeAll, describe, expect, test } from 'vitest';
import { gate, serve, startProxy } from '../support/proxy.js';
import { deploy, eventually, failureOf, stack, unique } from '../support/stack.js';
import { awsConnection, deployHere, fail, step, writePipeline } from './support.js';

const received = [];
let drayage, start, run, aws;

beforeAll(async () => {
  const url = await serve(async (request, response) => {
    const body = JSON.parse(await text(request));
    if (request.url === '/hook') received.push(body);
    response.writeHead(request.url === '/hook' ? 200 : 404).end();
  });
  aws = await startProxy(stack.aws.endpoint);
  const { TopicArn } = await new SNS(stack.aws).createTopic({ Name: unique('topic') });
  ({ drayage, start, run } = await deployHere({
    uiUrl: 'http://127.0.0.1:8233',
    connections: {
      hook: { type: 'http', baseUrl: `${url}/hook` },
      gone: { type: 'http', baseUrl: `${url}/gone` },
      mail: awsConnection(aws.url),
    },
    alertChannels: {
      hook: { webhook: 'hook' },
      gone: { webhook: 'gone' },
      mail: { sns: TopicArn, connection: 'mail' },
    },
  }));
});

const alertsOf = (name) => received.filter(({ pipeline }) => pipeline === name);

describe.concurrent('alerts', () => {
  test('a failure names the task and the cause, with a link, by webhook and by SNS', async () => {
    const name = unique('失败');
    const good = { run: 'noop', alerts: [{ on: ['succeeded', 'failed'], to: 'hook' }] };
    const running = await start(
      { good, load: step(fail('disk full')) },
      { name, alerts: [{ on: 'failed', to: ['hook', 'mail'] }] },
    );
    const { message } = await failureOf(running.result());
    expect(message).not.toContain('not sent');
    const link = `http://127.0.0.1:8233/namespaces/${stack.temporal.namespace}/workflows/${running.id}`;
    expect(alertsOf(name)).toMatchObject([
      { event: 'succeeded', task: 'good' },
      { event: 'failed', task: 'load', cause: expect.stringContaining('disk full'), link },
    ]);
    const published = aws.calls.map(({ body }) => new URLSearchParams(String(body)).get('Message'));
    expect(published).toEqual([alertsOf(name)[1].text]);
  });

  test('late comes while the run goes on, and only for what is not done', async () => {
    const [name, held] = [unique('late'), gate()];
    const late = (after) => [{ on: 'late', after, to: 'hook' }];
    const running = await start(
      { slow: { ...step(() => held.pass()), alerts: late('1s') }, quick: { run: 'noop', alerts: late('1h') } },
      { name, alerts: late('2s') },
    );
    await eventually(() => alertsOf(name)).toHaveLength(2);
    held.open();
    await running.result();
    expect(alertsOf(name)).toMatchObject([
      { event: 'late', task: 'slow', cause: expect.stringContaining('1s') },
      { event: 'late', task: expect.stringContaining('slow'), cause: expect.stringContaining('2s') },
    ]);
  });

  test('a fire that is skipped because the last run is still going', async () => {
    const [name, held] = [unique('busy'), gate()];
    const slow = step(() => held.pass());
    await drayage.pipelines.sync([
      await writePipeline({ name, schedule: '@every 2s', alerts: [{ on: 'skipped', to: 'hook' }], tasks: { slow } }),
    ]);
    await eventually(() => alertsOf(name).length > 1).toBe(true);
    expect([alertsOf(name)[0], slow.calls.length]).toMatchObject([{ event: 'skipped', task: 'slow' }, 1]);
    held.open();
  });

  test('a run that fails its checks', async () => {
    const name = unique('refused');
    await failureOf(run({ a: { run: 'unheardOf' } }, { name, alerts: [{ on: 'failed', to: 'hook' }] }));
    expect(alertsOf(name)).toMatchObject([{ event: 'failed', cause: expect.stringContaining('unheardOf') }]);
  });

  test('one that cannot be sent is a warning', async () => {
    const { warnings } = await run({ a: { run: 'noop' } }, { alerts: [{ on: 'succeeded', to: 'gone' }] });
    expect(warnings).toEqual([expect.stringContaining('An alert to gone was not sent')]);
  });

  test("by default a failure goes to the worker's log", async () => {
    const own = await deploy();
    const tasks = {
      a: { run: 'noop' },
      b: { run: 'noop', after: 'a', with: { value: '{{ tasks.a.result.absent }}' } },
    };
    await failureOf(own.drayage.run('runPipeline', { definition: { name: 'logged', tasks } }));
    await eventually(() => own.worker.log).toMatch(/Alert: Pipeline logged, task b, failed.*b: undefined variable/s);
  });
});
