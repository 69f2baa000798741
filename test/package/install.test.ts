import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { publint } from 'publint';
import { expect, test } from 'vitest';
import { cleanEnv, scratchFolder } from '../support/stack.js';

const OWN_WORKFLOWS = `
import { executeChild } from '@temporalio/workflow';
import { createTable, proxyDrayageActivities } from 'drayage/workflows';
export * from 'drayage/workflows';

export async function setUp(name) {
  await proxyDrayageActivities().createBucket({ bucket: name });
  return executeChild(createTable, { args: [{ table: name, partitionKey: 'id' }] });
}`;

// A worker of the user's own, with no second worker for the heavy queue.
const OWN_PROGRAM = `
import { resolve } from 'node:path';
import { NativeConnection, Worker } from '@temporalio/worker';
import { createActivities } from 'drayage/activities';
import { connect } from 'drayage/client';
import { startStack } from 'drayage/testing';
import { startWorker } from 'drayage/worker';

const stack = await startStack();
Object.assign(process.env, stack.env);
const connection = await NativeConnection.connect(stack.temporal);
const { namespace } = stack.temporal;
const taskQueue = 'mine';
const worker = await Worker.create({ connection, namespace, taskQueue, workflowsPath: resolve('workflows.mjs'), activities: createActivities() });
const drayage = await connect({ taskQueue });
await worker.runUntil(async () => {
  await drayage.temporal.workflow.execute('setUp', { args: ['things'], taskQueue, workflowId: 'set-up' });
  await drayage.run('createObject', { destination: 's3://things/a.csv', text: 'id\\n1\\n2\\n' });
  const { itemsWritten } = await drayage.run('loadIntoTable', { source: 's3://things/a.csv', table: 'things' });
  console.log(JSON.stringify([itemsWritten, typeof startWorker]));
});
await Promise.all([drayage.close(), connection.close()]);
await stack.stop();`;

async function installed(specifier) {
  const run = execa({ cwd: await scratchFolder(), extendEnv: false, env: cleanEnv() });
  await run`npm init -y`;
  await run`npm install --prefer-offline --no-audit --no-fund ${specifier}`;
  expect((await run`npx --no-install dray run --help`).stdout).toContain('importToNewTable');
  return { run, folder: (await run`pwd`).stdout };
}

test('from npm pack: dray works, and so does every import, in a worker of your own', { timeout: 400_000 }, async () => {
  const destination = await scratchFolder();
  // Packing would otherwise rebuild dist/ under the other tests.
  await execa`cp -r package.json dist ${destination}`;
  await execa({ cwd: destination })`npm pkg delete scripts`;
  const { stdout: tarball } = await execa({ cwd: destination })`npm pack --silent`;
  const { run, folder } = await installed(join(destination, tarball));
  await writeFile(join(folder, 'workflows.mjs'), OWN_WORKFLOWS);
  await writeFile(join(folder, 'main.mjs'), OWN_PROGRAM);
  expect((await run`node main.mjs`).stdout.split('\n').at(-1)).toBe('[2,"function"]');
});

test('publint finds nothing', async () => {
  const { messages } = await publint({ pack: false });
  expect(messages).toEqual([]);
});

test('from a git URL, which builds it: dray works, and every import loads', { timeout: 400_000 }, async ({ skip }) => {
  skip(!process.env.RELEASE, 'it takes minutes, so it runs with RELEASE set');
  const { run } = await installed(`git+file://${process.cwd()}`);
  const load =
    "for (const part of ['client', 'worker', 'workflows', 'activities', 'testing']) console.log(Object.keys(await import('drayage/' + part)).length > 0)";
  expect((await run`node --input-type=module -e ${load}`).stdout.split('\n')).toEqual(Array(5).fill('true'));
  await run`test -s node_modules/drayage/dist/workflow-bundle.js`;
});
