import { execa } from 'execa';
import { expect, test } from 'vitest';
import { cleanEnv } from '../support/stack.js';

test('the example chains every operator, and cleans up after a failure too', async () => {
  const { stdout } = await execa('npm', ['run', 'example', '--', 's3-operators'], {
    extendEnv: false,
    env: cleanEnv(),
  });
  expect(stdout).toContain(
    'Selected: JANE,OSLO\nDeleted: 2 objects\nLeft: 3 objects in archive/, out/\nBuckets left: 0',
  );
  expect(stdout).toMatch(/Failed: .*Country.*\nBuckets left: 0/);
});
