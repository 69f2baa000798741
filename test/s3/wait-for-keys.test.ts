import { describe, expect, test } from 'vitest';
import { startWorker } from '../../src/worker.js';
import { makeBucket, putObjects, s3 } from '../support/aws.js';
import { atEnd, deploy, eventually, failureOf, stack } from '../support/stack.js';
import { connectionTo } from './helpers.js';

const { drayage } = await deploy();
const pace = { checkEvery: '300ms' };
const noteOf = (run) => eventually(async () => (await run.progress()).note ?? '');
const keysOf = ({ matches }) => matches.map(({ key }) => key);

describe.concurrent('waitForKeys', () => {
  test('a star stays in its folder, and two cross', async () => {
    const bucket = await makeBucket({ 'archive/a.csv': 'a' });
    const deep = await drayage.run('waitForKeys', { keys: `s3://${bucket}/**/*.csv`, mode: 'glob' });
    expect(keysOf(deep)).toEqual(['archive/a.csv']);
    const run = await drayage.start('waitForKeys', { keys: `s3://${bucket}/*.csv`, mode: 'glob', ...pace });
    await noteOf(run).toMatch('nothing matches');
    await putObjects(bucket, { 'b.csv': 'b' });
    expect(keysOf(await run.result())).toEqual(['b.csv']);
  });

  test('an empty marker and data that is not empty, each with its size and ETag', async () => {
    const bucket = await makeBucket({ 'p/part.gz': '', 'p/_SUCCESS': '' });
    const keys = [`s3://${bucket}/p/_SUCCESS`, { url: `s3://${bucket}/p/*.gz`, mode: 'glob', all: { minSize: 1 } }];
    const run = await drayage.start('waitForKeys', { keys, ...pace });
    await noteOf(run).toMatch('part.gz does not meet');
    const { ETag } = await s3.putObject({ Bucket: bucket, Key: 'p/part.gz', Body: '0123456789' });
    expect((await run.result()).matches).toMatchObject([
      { key: 'p/_SUCCESS', size: 0, etag: expect.stringMatching(/\w{32}/) },
      { key: 'p/part.gz', size: 10, etag: ETag },
    ]);
  });

  test.for([
    [{ minCount: 3 }, '2 of 3 matches'],
    [{ any: { minSize: 3 } }, 'meets `any`'],
    [{ all: { metadata: { state: 'final' } } }, 'does not meet `all`'],
    [{ all: { modifiedAfter: '2999-01-01' } }, 'does not meet `all`'],
    [{ any: { metadata: { State: 'final' }, maxSize: 2 }, all: { modifiedAfter: '2020-01-01' }, minCount: 2 }, ''],
  ])('conditions %j', async ([rule, reason]) => {
    const bucket = await makeBucket({ 'in/1.csv': 'a', 'in/x.csv': 'other' });
    await s3.putObject({ Bucket: bucket, Key: 'in/22.csv', Body: 'ab', Metadata: { state: 'final' } });
    const input = { keys: `s3://${bucket}/in/\\d+\\.csv`, mode: 'regex', timeout: '1ms', ...rule };
    const waiting = drayage.run('waitForKeys', input);
    if (reason)
      expect(await failureOf(waiting)).toMatchObject({ type: 'Timeout', message: expect.stringMatching(reason) });
    else expect(keysOf(await waiting)).toEqual(['in/1.csv', 'in/22.csv']);
  });

  test('a pattern that would run away elsewhere ends, and a soft timeout returns', async () => {
    const bucket = await makeBucket({ [`${'a'.repeat(200)}!`]: 'x' });
    const input = { keys: `s3://${bucket}/(a+)+b`, mode: 'regex', timeout: '1s', softTimeout: true, ...pace };
    expect(await drayage.run('waitForKeys', input)).toMatchObject({ timedOut: true, matches: [] });
  });

  test('a missing bucket fails at once', async () => {
    const failure = await failureOf(drayage.run('waitForKeys', { keys: 's3://no-such-bucket/a' }));
    expect(failure.type).toBe('BucketNotFound');
  });

  test("a registered check gets each pattern's matches and the run's context", async () => {
    const own = await deploy({ workers: 0 });
    const calls = [];
    const hasTotal = (matches, { pattern, params, workflowId }) => {
      calls.push({ pattern, workflowId });
      return matches.reduce((sum, { size }) => sum + size, 0) >= params.bytes;
    };
    const config = { connections: { default: connectionTo(stack.aws.endpoint) } };
    const worker = await startWorker({ ...stack.temporal, taskQueue: own.taskQueue, config, keyChecks: { hasTotal } });
    atEnd(() => worker.stop());
    const bucket = await makeBucket({ 'in/a': 'ab' });
    const input = { keys: `s3://${bucket}/in/`, params: { bytes: 3 }, ...pace };
    const run = await own.drayage.start('waitForKeys', { ...input, check: 'hasTotal' });
    await noteOf(run).toMatch('hasTotal does not accept');
    await putObjects(bucket, { 'in/b': 'c' });
    expect(keysOf(await run.result())).toEqual(['in/a', 'in/b']);
    expect(calls[0]).toEqual({ pattern: input.keys, workflowId: run.id });
    const unknown = await failureOf(own.drayage.run('waitForKeys', { ...input, check: 'constructor' }));
    expect(unknown.type).toBe('NotRegistered');
  });
});
