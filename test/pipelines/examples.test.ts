import { execa } from 'execa';
import { expect, test } from 'vitest';
import { cleanEnv } from '../support/stack.js';

const example = (name) => execa('npm', ['run', 'example', '--', name], { extendEnv: false, env: cleanEnv() });

test('the tables example runs two jobs in order, and follows an edit and a disabling', async () => {
  const { stdout } = await example('dynamodb-pipelines');
  expect(stdout).toMatch(/EXISTS orders.*INTO orders.*EXISTS report.*INTO report/s);
  expect([stdout.match(/│ 'Mojito'/g).length, stdout.match(/│ 'Negroni'/g).length]).toEqual([1, 2]);
  expect(stdout).toMatch(/bar +paused/);
});

test('the weather pipeline loads every station into both warehouses', async () => {
  expect((await example('weather-pipeline')).stdout).toContain('Redshift: 286 stations\nBigQuery: 286 stations');
});
