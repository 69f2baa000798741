import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { acceptsConnections } from '../../src/sandbox/server.js';
import { csvOf, faultyAws } from '../dynamodb/support.js';
import { makeBucket, makeTable, scanItems, tablesLike } from '../support/aws.js';
import { atEnd, cleanEnv, DRAY, eventually, scratchFolder, stack } from '../support/stack.js';

const aws = await faultyAws();
const bucket = await makeBucket({ 'a.csv': csvOf(3) });
const awsSettings = Object.fromEntries(Object.entries(stack.env).filter(([name]) => name.startsWith('AWS_')));

function dray(args, env) {
  const child = execa(process.execPath, [DRAY, ...args], {
    extendEnv: false,
    reject: false,
    env: { ...cleanEnv(), ...env },
  });
  atEnd(() => child.kill('SIGKILL'));
  return child;
}

async function prepare() {
  const table = await makeTable();
  const env = { ...awsSettings, ...aws.env, DRAYAGE_STATE_DIR: await scratchFolder() };
  return {
    table,
    env,
    args: ['run', 'importToExistingTable', '--source', `s3://${bucket}/a.csv`, '--table', table, '--json'],
  };
}

const hasDefaultServer = await acceptsConnections(7233, 'localhost');

describe.concurrent.skipIf(hasDefaultServer)(
  'dray run with no Temporal server (skipped if one is on port 7233)',
  () => {
    test('refuses --detach', async () => {
      const { args, env } = await prepare();
      const { exitCode, stdout } = await dray([...args, '--detach'], env);
      expect([exitCode, stdout]).toEqual([2, expect.stringContaining('outlives this command')]);
    });

    test('finishes its cleanup before it exits on Ctrl-C', async () => {
      const { table, args, env } = await prepare();
      const held = aws.holdImport(`tmp_${table}`);
      const child = dray(args, env);
      await held.reached;
      child.kill('SIGINT');
      await new Promise((seen) => child.stderr.on('data', (chunk) => chunk.includes('Cleaning up') && seen()));
      held.open();
      const { stdout, stderr } = await child;
      expect([JSON.parse(stdout).error.type, stderr]).toEqual([
        'Cancelled',
        expect.stringContaining('dray starts its own'),
      ]);
      expect([await tablesLike(table), await scanItems(table)]).toEqual([[table], []]);
    });

    test('resumes after kill -9, but not under another endpoint', async () => {
      const { table, args, env } = await prepare();
      const held = aws.holdImport(`tmp_${table}`);
      const first = dray(args, env);
      await held.reached;
      first.kill('SIGKILL');
      held.open();
      const uiPort = Number(/127\.0\.0\.1:(\d+)/.exec((await first).stderr)[1]);
      await eventually(() => acceptsConnections(uiPort)).toBe(false);

      const elsewhere = await dray(['run', 'deleteTable', '--table', 'absent'], {
        ...env,
        AWS_ENDPOINT_URL: stack.aws.endpoint,
      });
      expect([elsewhere.exitCode, elsewhere.stderr.includes('Resuming'), await scanItems(table)]).toEqual([
        0,
        false,
        [],
      ]);

      const { stdout, stderr } = await dray(args, env);
      expect([JSON.parse(stdout).itemsWritten, stderr]).toEqual([
        3,
        expect.stringContaining('Resuming the interrupted run'),
      ]);
      expect([await tablesLike(table), (await aws.importsOf(table)).length]).toEqual([[table], 1]);
    });
  },
);

test.concurrent('dray dev prints settings that work, and takes its servers with it', async () => {
  const dev = dray(['dev', '--json']);
  const env = JSON.parse(await new Promise((printed) => dev.stdout.once('data', printed)));
  const created = await dray(['run', 'createTable', '--table', 'abc', '--partition-key', 'id', '--json'], env);
  expect(JSON.parse(created.stdout).created).toBe(true);
  expect([env.TEMPORAL_NAMESPACE, (await fetch(env.DRAYAGE_UI_URL)).status]).toEqual(['drayage-dev', 200]);
  dev.kill('SIGINT');
  expect((await dev).exitCode).toBe(0);
  expect(await acceptsConnections(Number(env.TEMPORAL_ADDRESS.split(':')[1]))).toBe(false);
});
