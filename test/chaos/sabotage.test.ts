// Shows that the campaign can fail: on a build without its janitor, or without its tokens, it does.
import { cp, readFile, symlink, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/stack.js';
import { runCampaign } from './campaign.js';
import { scenarios } from './scenarios/index.js';

async function buildWith(file, original, replacement) {
  const folder = await scratchFolder();
  for (const part of ['dist', 'package.json']) await cp(part, join(folder, part), { recursive: true });
  await symlink(resolve('node_modules'), join(folder, 'node_modules'));
  const code = await readFile(join(folder, 'dist', file), 'utf8');
  expect(code).toMatch(original);
  await writeFile(join(folder, 'dist', file), code.replace(original, replacement));
  return join(folder, 'dist/cli/main.js');
}

async function problemsOf(operation, program, endings) {
  const only = { [operation]: scenarios[operation] };
  return (
    await runCampaign({ scenarios: only, runs: 24, seed: 1, program, endings, strikeFleet: false })
  ).problems.join('\n');
}

test.skipIf(!process.env.CHAOS_RUNS)(
  'without the janitor, a terminated run leaves things behind (npm run chaos only)',
  async () => {
    const program = await buildWith('workflow-bundle.js', /async function drayageJanitor\(state\) {/, '$& return;');
    expect(await problemsOf('importToExistingTable', program, ['terminate'])).toMatch(/tmp_chaos|\.drayage\//);
  },
);

test.skipIf(!process.env.CHAOS_RUNS)(
  'without tokens, a lost reply starts a second job (npm run chaos only)',
  async () => {
    const freshToken = `command.middlewareStack.add((next) => (args) => {
    args.request.body = Buffer.from(args.request.body).toString().replace(handle.token, crypto.randomUUID().padEnd(64, '0'));
    return next(args);
  }, { step: 'finalizeRequest' });`;
    const program = await buildWith('activities/dynamodb/bulk-put.js', /const client = await/, `${freshToken} $&`);
    expect(await problemsOf('bulkPutIntoTable', program, [undefined])).toContain('remote jobs');
  },
);
