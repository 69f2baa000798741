import { expect, test } from 'vitest';
import { deploy, failureOf, unique } from '../support/stack.js';

test('each single-step operator is also a run of its own', async () => {
  const { drayage } = await deploy({ config: { programs: { copy: 'cp', say: 'echo' } } });
  const bucket = unique('bucket');
  const at = (key) => `s3://${bucket}/${key}`;

  await drayage.run('createBucket', { bucket });
  await drayage.run('putBucketTags', { bucket, tags: { team: 'bar', tier: 'test' } });
  expect(await drayage.run('getBucketTags', { bucket })).toMatchObject({ tags: { team: 'bar', tier: 'test' } });
  await drayage.run('deleteBucketTags', { bucket });
  expect((await drayage.run('getBucketTags', { bucket })).tags).toEqual({});

  await drayage.run('createObject', { destination: at('a/x'), text: 'mojito' });
  await drayage.run('copyObject', { source: at('a/x'), destination: at('b/x') });
  await drayage.run('transformObject', { source: at('b/x'), destination: at('c/x'), program: 'copy' });
  expect(await drayage.run('readObject', { source: at('c/x') })).toMatchObject({ text: 'mojito' });
  expect((await drayage.run('listPrefixes', { prefix: at('') })).prefixes.map(({ key }) => key)).toEqual([
    'a/',
    'b/',
    'c/',
  ]);
  expect((await drayage.run('runProgram', { program: 'say', args: ['hello'] })).output).toContain('hello');
  expect(await drayage.run('noop', { value: 7 })).toEqual({ value: 7 });

  await drayage.run('deleteBucket', { bucket, force: true });
  expect(await failureOf(drayage.run('getBucketTags', { bucket }))).toMatchObject({ type: 'BucketNotFound' });
});
