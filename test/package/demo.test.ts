import { execa } from 'execa';
import { expect, test } from 'vitest';
import { cleanEnv } from '../support/stack.js';

test('the demo imports into both tables and leaves no temp table', async () => {
  const { stdout } = await execa('npm', ['run', 'demo'], { extendEnv: false, env: cleanEnv() });
  expect(stdout.match(/Caipirinha/g)).toHaveLength(2);
  expect(stdout).toMatch(/Negroni.*Tables: cocktails, menu. No temp table remains./s);
});
