// The operations on many objects, on real workers.
import { describe, expect, test } from 'vitest';
import { listKeys, makeBucket, readText } from '../support/aws.js';
import { gate, startProxy } from '../support/proxy.js';
import { atEnd, deploy, failureOf, stack } from '../support/stack.js';
import { startVirtualBucket } from '../support/virtual-bucket.js';

const MANY = 100_000;
const numbered = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`in/${at}`, `${at}`]));
const virtual = await startVirtualBucket(MANY, stack.aws.endpoint);
atEnd(virtual.stop);
const { drayage, dray } = await deploy({ env: { AWS_ENDPOINT_URL: virtual.url } });

describe.concurrent('over the fleet', () => {
  test('100,000 long keys are listed in pages or into a manifest, and never cut short in silence', async () => {
    const prefix = 's3://virtual/in/';
    const first = await drayage.run('listObjects', { prefix });
    expect(first).toMatchObject({ truncated: true, warnings: [expect.stringContaining('goes on')] });
    const second = await drayage.run('listObjects', { prefix, after: first.next, pageSize: 1 });
    expect(second.objects[0].key).toBe(virtual.keyOf(first.objectCount));

    const bucket = await makeBucket();
    const all = await drayage.run('listObjects', { prefix, manifest: `s3://${bucket}/all.jsonl` });
    const lines = (await readText(bucket, 'all.jsonl')).trimEnd().split('\n');
    expect([all.objectCount, lines.length, JSON.parse(lines.at(-1)).key]).toEqual([
      MANY,
      MANY,
      virtual.keyOf(MANY - 1),
    ]);
  });

  test('a copy out of 100,000 long keys keeps its history small', async () => {
    const input = { source: 's3://virtual/in/', destination: 's3://virtual/out/', match: '*0.csv' };
    const run = await drayage.start('copyPrefix', input);
    expect([(await run.result()).objectCount, virtual.copies]).toEqual([MANY / 10, MANY / 10]);
    expect((await run.handle.describe()).historySize).toBeLessThan(200_000);
  });

  test('a dry run counts what a delete then removes', async () => {
    const bucket = await makeBucket({ ...numbered(3), kept: 'x' });
    const args = ['run', 'deleteObjects', '--prefix', `s3://${bucket}/in/`, '--json'];
    expect(JSON.parse((await dray([...args, '--dry-run'])).stdout).objectCount).toBe(3);
    expect(await listKeys(bucket)).toHaveLength(4);
    expect(JSON.parse((await dray(args)).stdout)).toEqual({ objectCount: 3 });
    expect(await listKeys(bucket)).toEqual(['kept']);
  });

  test('a source that matches nothing fails the copy', async () => {
    const bucket = await makeBucket();
    const input = { source: `s3://${bucket}/in/`, destination: `s3://${bucket}/out/` };
    expect((await failureOf(drayage.run('copyPrefix', input))).type).toBe('SourceNotFound');
  });

  test('another worker finishes the copy of one that was killed, and the count is exact', async () => {
    const proxy = await startProxy(stack.aws.endpoint);
    const own = await deploy({ env: { AWS_ENDPOINT_URL: proxy.url } });
    const bucket = await makeBucket(numbered(80));
    const halfway = gate();
    let copies = 0;
    proxy.rule(({ headers }) => (headers['x-amz-copy-source'] && ++copies > 40 ? halfway.pass() : undefined));
    const input = { source: `s3://${bucket}/in/`, destination: `s3://${bucket}/out/` };
    const run = await own.drayage.start('copyPrefix', input);
    await halfway.reached;
    await own.worker.kill();
    halfway.open();
    await own.startWorker();
    expect(await run.result()).toMatchObject({ objectCount: 80, skipped: 0 });
    expect(await listKeys(bucket, 'out/')).toHaveLength(80);
  });
});
