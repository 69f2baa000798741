import { execa } from 'execa';
import { expect, test } from 'vitest';
import { cleanEnv } from '../support/stack.js';

test('the example maps each CSV that lands into checked Parquet', async () => {
  const { stdout } = await execa('npm', ['run', 'example', '--', 's3-events'], { extendEnv: false, env: cleanEnv() });
  expect(stdout.match(/^s3:\/\/lake\/processed\/.+\.parquet$/gm)).toHaveLength(2);
  expect(stdout).toMatch(/sign-ups march\.csv: 3 rows.*sign-ups\+april\.csv: 2 rows/s);
  expect(stdout).toMatch('"--source_bucket":"lake","--source_key":"for-glue/large.csv","--target_bucket":"warehouse"');
});
