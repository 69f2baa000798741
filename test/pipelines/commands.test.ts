import { readFile } from 'node:fs/promises';
import { Ajv } from 'ajv';
import { beforeAll, describe, expect, test } from 'vitest';
import { withConnections } from '../../src/activities/pipelines/task-connections.js';
import { drawForTerminal } from '../../src/cli/pipeline/draw.js';
import { loadConfig } from '../../src/connections/config.js';
import { gate } from '../support/proxy.js';
import { eventually, failureOf } from '../support/stack.js';
import { deployHere, fail, step, writePipeline } from './support.js';

let dray, start;
beforeAll(async () => {
  ({ dray, start } = await deployHere());
});

const diamond = (left = { run: 'noop' }) => ({
  top: { run: 'noop' },
  left: { ...left, after: 'top' },
  right: { run: 'noop', after: 'top' },
  end: { run: 'noop', after: ['left', 'right'] },
});

describe.concurrent('dray pipeline', () => {
  test("check asks a worker for its task types, and names every file's problems", async () => {
    const good = await writePipeline({ name: 'good', tasks: diamond(step()) });
    const bad = await writePipeline({ name: 'bad', tasks: diamond({ run: 'nop' }) });
    const worse = await writePipeline({ name: 'worse', tasks: { a: { run: 'noop', after: 'z' } } });
    expect(await dray(['pipeline', 'check', good])).toMatchObject({ exitCode: 0, stdout: 'good: valid, 4 tasks' });
    const { exitCode, stdout } = await dray(['pipeline', 'check', good, bad, worse, '--json']);
    expect([exitCode, JSON.parse(stdout).error.message]).toEqual([
      2,
      expect.stringMatching(/^\S+bad\.yaml:6: .*"noop"\?\n\S+worse\.yaml:5: .*$/),
    ]);
  });

  test('graph draws a file', async () => {
    const { stdout } = await dray(['pipeline', 'graph', await writePipeline({ name: 'g', tasks: diamond() })]);
    expect(stdout.split('\n')).toEqual([
      '●  top (noop)',
      '├─╮',
      '● │  left (noop)',
      '│ ●  right (noop)',
      '├─╯',
      '●  end (noop)',
    ]);
  });

  test("graph colours a run's states", async () => {
    const running = await start(diamond(step(fail('no'))));
    await failureOf(running.result());
    const { tasks, mermaid } = JSON.parse((await dray(['pipeline', 'graph', '--run', running.id, '--json'])).stdout);
    expect(mermaid).toMatch(/^flowchart TD\n.*t1\["left<br\/>step"\]\n  style t1 fill:#ffcdd2.*t1 --> t3/s);
    expect(drawForTerminal(tasks, true)).toContain('\u001B[31m✗\u001B[39m │');
  });

  test('watch shows tasks live', async () => {
    const held = gate();
    const running = await start(diamond(step(() => held.pass())));
    await eventually(async () => (await running.status()).progress?.done).toBe(2);
    const watching = dray(['watch', running.id]);
    let shown = '';
    watching.stderr.on('data', (chunk) => (shown += chunk));
    await eventually(() => shown).toMatch(/2 of 4 tasks.*✓ top +succeeded.*▶ left +running.*○ end +pending/s);
    held.open();
    expect((await watching).exitCode).toBe(0);
  });
});

test('the JSON Schema knows each operation, and lets templates stand for values', async () => {
  const isValid = new Ajv({ strict: false, validateFormats: false }).compile(
    JSON.parse(await readFile('dist/pipeline.schema.json', 'utf8')),
  );
  const withTask = (task) => isValid({ name: 'p', schedule: '@daily', tasks: { task } });
  const wait = (input) => withTask({ run: 'waitForStablePrefix', with: { prefix: 's3://b/', ...input } });
  expect([wait({}), wait({ minObjects: '{{ params.n }}' }), withTask({ run: 'mine', with: { any: 1 } })]).toEqual([
    true,
    true,
    true,
  ]);
  expect([wait({ minObjects: 'two' }), wait({ quitFor: '1m' }), withTask({ run: 'noop', when: 'later' })]).toEqual([
    false,
    false,
    false,
  ]);
});

test.each([
  ['runRedshiftSql', { workgroup: 'w' }, { connection: 'account' }],
  ['loadBigQuery', { source: 's3://b/k' }, { connection: 'project', sourceConnection: 'account' }],
  ['runRedshiftSql', {}, { connection: 'warehouse' }],
  [
    'httpToObject',
    { connection: 'api', destination: 's3://b/k' },
    { connection: 'testApi', destinationConnection: 'account' },
  ],
  ['httpToObject', { destination: 'gs://b/k' }, { destinationConnection: 'project' }],
  ['loadIntoTable', { source: 's3://b/k' }, { connection: 'account' }],
  ['loadIntoTable', { source: 'gs://b/k' }, { connection: 'account', sourceConnection: 'project' }],
  ['loadIntoTable', { source: 's3://b/k', connection: 'partner' }, {}],
  ['waitForStablePrefix', { prefix: 'gs://b/' }, { connection: 'project' }],
])('an environment selects the connections of %s %j', async (operation, input, selected) => {
  const config = await loadConfig({
    connections: {
      account: {},
      partner: {},
      warehouse: { type: 'redshift', workgroup: 'w' },
      project: { type: 'google' },
      testApi: { type: 'http', baseUrl: 'http://127.0.0.1/' },
    },
    environments: {
      test: { connections: { aws: 'account', redshift: 'warehouse', google: 'project', api: 'testApi' } },
    },
  });
  expect(withConnections(config, 'test', operation, input)).toEqual({ ...input, ...selected });
});
