import getPort from 'get-port';
import { describe, expect, test } from 'vitest';
import { createHandler } from '../../src/lambda.js';
import { listKeys, makeBucket, putObjects, s3 } from '../support/aws.js';
import { startProxy } from '../support/proxy.js';
import { atEnd, eventually, failureOf, stack } from '../support/stack.js';
import { created, direct, viaEventBridge, viaSns } from './events.js';
import { deployTriggers } from './support.js';

const proxy = await startProxy(stack.aws.endpoint);
const { watch, statusOf, taskQueue } = await deployTriggers({ env: { AWS_ENDPOINT_URL_S3: proxy.url } });

describe.concurrent('listing', () => {
  const listEvery = '500ms';
  const afterListings = async (bucket) => {
    const count = () => proxy.calls.filter(({ url }) => url.includes(bucket) && url.includes('list-type')).length;
    await eventually(count).toBeGreaterThan(count() + 2);
  };

  test('it finds new and overwritten objects, also those of a pause, and leaves nothing behind', async () => {
    const bucket = await makeBucket({ old: '1', kept: '1' });
    const pipeline = await watch({ folder: `s3://${bucket}/`, listEvery });
    await putObjects(bucket, { 'a b+c': '1', 'folder/': '' });
    await eventually(pipeline.keys).toEqual(['a b+c']);
    await pipeline.sync({ paused: true });
    await putObjects(bucket, { old: '2', 'a b+c': '2' });
    await pipeline.sync();
    await eventually(pipeline.keys).toEqual(['a b+c', 'a b+c', 'old']);
    await afterListings(bucket);
    expect(await pipeline.keys()).toHaveLength(3);
    await pipeline.sync({ trigger: undefined });
    await eventually(() => statusOf(`${pipeline.id}/listing`)).toBe('COMPLETED');
    expect(await listKeys(bucket, '.drayage/')).toEqual([]);
  });

  test('it finds an upload that is dated long before it appears', async () => {
    const bucket = await makeBucket();
    proxy.rule(async ({ url, forward }) => {
      if (!url.includes(bucket) || !url.includes('list-type')) return undefined;
      const answer = await forward();
      return { ...answer, body: String(answer.body).replace(/<LastModified>\d{4}/g, '<LastModified>2001') };
    });
    const pipeline = await watch({ folder: `s3://${bucket}/in/`, listEvery });
    await afterListings(bucket);
    await putObjects(bucket, { 'in/slow': '1' });
    await eventually(pipeline.keys).toEqual(['in/slow']);
  });

  test('it takes existing objects once if asked, even when its ledger is lost', async () => {
    const bucket = await makeBucket({ 'in/a': '1', 'in/b': '1' });
    const pipeline = await watch({
      folder: `s3://${bucket}/in/`,
      listEvery,
      includeExisting: true,
      batchWindow: '200ms',
      dedupeWindow: '1ms',
    });
    await eventually(pipeline.batches).toEqual([['in/a', 'in/b']]);
    await afterListings(bucket);
    await s3.deleteObject({ Bucket: bucket, Key: (await listKeys(bucket, '.drayage/'))[0] });
    await putObjects(bucket, { 'in/c': '1' });
    await eventually(pipeline.batches).toEqual([['in/a', 'in/b'], ['in/c']]);
  });
});

describe.concurrent('the Lambda handler', () => {
  const trigger = { folder: 's3://bar/in/', lambda: true };
  const put = (key) => created('bar', key);
  const batchOf = (...bodies) => ({ Records: bodies.map((body, at) => ({ messageId: `m${at}`, body })) });
  const failing = (...ids) => ({ batchItemFailures: ids.map((itemIdentifier) => ({ itemIdentifier })) });
  const handlerOf = (options) => {
    const handler = createHandler({ ...stack.temporal, taskQueue, ...options });
    atEnd(() => handler.close());
    return handler;
  };

  test('it takes every source, and reports the messages that failed', async () => {
    const pipeline = await watch(trigger);
    const handler = handlerOf({ pipelines: [pipeline.name] });
    const a = put('in/a');
    expect(await handler(batchOf(direct(a), 'junk', viaSns(put('in/b')), direct(put('out/no'))))).toEqual(
      failing('m1'),
    );
    await handler({ Records: [a, put('in/c')] });
    await handler(JSON.parse(viaEventBridge(put('in/d'))));
    await handler({ Records: [{ Sns: { Message: direct(put('in/e')) } }] });
    await eventually(pipeline.keys).toEqual(['in/a', 'in/b', 'in/c', 'in/d', 'in/e']);
    await pipeline.sync({ paused: true });
    expect(await handler(batchOf(direct(put('out/no')), direct(put('in/f'))))).toEqual(failing('m1'));
  });

  test('what Temporal has not got is never acknowledged', async () => {
    const down = handlerOf({ pipelines: ['p'], address: `127.0.0.1:${await getPort()}`, connectTimeoutMs: 300 });
    expect(await down(batchOf(direct(put('in/a')), '{"Event":"s3:TestEvent"}'))).toEqual(failing('m0'));
    const unsynced = handlerOf({ pipelines: ['p'] });
    expect((await failureOf(unsynced({ Records: [put('in/a')] }))).message).toMatch('No pipeline "p"');
  });
});
