import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { listKeys, makeBucket, putObjects, s3 } from '../support/aws.js';
import { atEnd, deploy, eventually, failureOf, stack } from '../support/stack.js';
import { startVirtualBucket } from '../support/virtual-bucket.js';

const virtual = await startVirtualBucket(45_000, stack.aws.endpoint);
atEnd(virtual.stop);
const { drayage } = await deploy({ env: { AWS_ENDPOINT_URL: virtual.url } });

async function watch(objects, options, client = drayage) {
  const bucket = await makeBucket(objects);
  const run = await client.start('waitForStablePrefix', {
    prefix: `s3://${bucket}/in/`,
    checkEvery: '300ms',
    ...options,
  });
  const sawObjects = (done) => eventually(() => run.progress()).toMatchObject({ unit: 'objects', done });
  return { bucket, run, sawObjects };
}

const endOf = async (run) => (await run.status()).endedAt.getTime();

describe.concurrent('waitForStablePrefix', () => {
  test('quiet is not enough while there are too few objects, and folder markers do not count', async () => {
    const { bucket, run, sawObjects } = await watch(
      { 'in/': '', 'in/a': '1', 'in2/b': '' },
      { minObjects: 2, quietFor: '1s' },
    );
    await sawObjects(1);
    await sleep(2000);
    const addedAt = Date.now();
    await putObjects(bucket, { 'in/b': '22' });
    expect(await run.result()).toEqual({ objectCount: 2, bytes: 3, timedOut: false });
    expect(await endOf(run)).toBeGreaterThanOrEqual(addedAt + 1000);
  });

  test.each([
    ['an overwrite', (Bucket) => putObjects(Bucket, { 'in/a': '2' })],
    ['a removal', (Bucket) => s3.deleteObject({ Bucket, Key: 'in/b' })],
    [
      'a swap',
      (Bucket) => Promise.all([s3.deleteObject({ Bucket, Key: 'in/b' }), putObjects(Bucket, { 'in/c': '1' })]),
    ],
  ])('%s restarts the clock', async (_, change) => {
    const { bucket, run, sawObjects } = await watch({ 'in/a': '1', 'in/b': '1' }, { quietFor: '10s' });
    await sawObjects(2);
    await sleep(1000);
    const changedAt = Date.now();
    await change(bucket);
    await run.result();
    expect(await endOf(run)).toBeGreaterThanOrEqual(changedAt + 10_000);
  });

  test('a forbidden deletion fails the run, even beside an addition, and the remembered keys go', async () => {
    const { bucket, run, sawObjects } = await watch({ 'in/a': '1' }, { allowDelete: false });
    await sawObjects(1);
    await putObjects(bucket, { 'in/a': 'overwritten', 'in/😀 +': '1', 'in/\uFFFD': '1' });
    await sawObjects(3);
    await Promise.all([s3.deleteObject({ Bucket: bucket, Key: 'in/😀 +' }), putObjects(bucket, { 'in/c': '1' })]);
    expect(await failureOf(run.result())).toMatchObject({
      type: 'ObjectDeleted',
      message: expect.stringContaining('in/😀 +'),
    });
    expect(await listKeys(bucket, '.drayage/')).toEqual([]);
  });

  test('one of previousObjects that is missing counts as deleted', async () => {
    const { run } = await watch({ 'in/a': '1' }, { allowDelete: false, previousObjects: ['in/z', 'in/a'] });
    expect((await failureOf(run.result())).message).toContain('in/z was deleted');
  });

  test('a timeout fails, and a soft one returns', async () => {
    const [hard, soft] = await Promise.all([
      watch({}, { timeout: '1s' }),
      watch({}, { timeout: '1s', softTimeout: true }),
    ]);
    expect(await failureOf(hard.run.result())).toMatchObject({
      type: 'Timeout',
      message: expect.stringContaining('has 0 objects'),
    });
    expect(await soft.run.result()).toEqual({ objectCount: 0, bytes: 0, timedOut: true });
  });

  test('a missing bucket fails at once', async () => {
    const error = await failureOf(drayage.run('waitForStablePrefix', { prefix: 's3://no-such-bucket-here/in/' }));
    expect(error.type).toBe('BucketNotFound');
  });

  test('the clock and the deadline survive a killed worker', async () => {
    const own = await deploy();
    const quiet = await watch({ 'in/a': '1' }, { quietFor: '12s', checkEvery: '1h' }, own.drayage);
    const empty = await watch({}, { timeout: '12s', checkEvery: '1h', softTimeout: true }, own.drayage);
    await Promise.all([quiet.sawObjects(1), empty.sawObjects(0)]);
    await own.worker.kill();
    await sleep(12_000);
    await own.startWorker();
    for (const { run } of [quiet, empty]) {
      await run.result();
      // Had either started over, it would have set a second timer.
      expect(
        (await run.handle.fetchHistory()).events.filter((event) => event.timerStartedEventAttributes),
      ).toHaveLength(1);
    }
  });

  test('a long wait continues as new in a child, which still reports and can be cancelled', async () => {
    const { bucket, run, sawObjects } = await watch({}, { checkEvery: '1ms' });
    const continued = async () => {
      const query = `WorkflowId STARTS_WITH '${run.id}/' AND ExecutionStatus = 'ContinuedAsNew'`;
      return (await drayage.temporal.workflow.count(query)).count;
    };
    await eventually(continued, { interval: 1000 }).toBeGreaterThan(0);
    await putObjects(bucket, { 'in/a': '1' });
    await sawObjects(1);
    await run.cancel();
    expect((await failureOf(run.result())).type).toBe('Cancelled');
    expect((await run.handle.describe()).historyLength).toBeLessThan(1000);
  });

  test('one deletion among many long keys is noticed, with a small history', async () => {
    const staging = await makeBucket();
    const input = { prefix: 's3://virtual/in/', allowDelete: false, staging: `s3://${staging}/`, checkEvery: '1s' };
    const run = await drayage.start('waitForStablePrefix', input);
    await eventually(() => run.progress()).toMatchObject({ done: 45_000 });
    virtual.deleted.add(41_234);
    expect((await failureOf(run.result())).message).toContain(virtual.keyOf(41_234));
    expect((await run.handle.describe()).historySize).toBeLessThan(50_000);
    expect(await listKeys(staging)).toEqual([]);
  });
});
