import { expect, test } from 'vitest';
import { loadConfig } from '../../src/connections/config.js';
import { Connections } from '../../src/connections/connections.js';
import { SANDBOX_CREDENTIALS } from '../../src/sandbox/credentials.js';
import { objectsOf, planSource } from '../../src/storage/source-plan.js';
import { atEnd, stack } from '../support/stack.js';
import { startVirtualBucket } from '../support/virtual-bucket.js';

test('a plan stays small, its shards cover each key once, and a change in one is noticed', async () => {
  const bucket = await startVirtualBucket(5003, stack.aws.endpoint);
  atEnd(bucket.stop);
  const { region } = stack.aws;
  const config = await loadConfig({
    connections: { default: { endpoint: bucket.url, region, ...SANDBOX_CREDENTIALS } },
  });
  const context = { connections: new Connections(config), signal: new AbortController().signal };
  const selection = { source: 's3://virtual/in/', take: 'data' };

  const { shards, objectCount } = await planSource(selection, { shardObjects: 3 }, context);
  expect(objectCount).toBe(5003);
  expect(shards.length).toBeLessThanOrEqual(200);
  const keys = [];
  for (const shard of shards) keys.push(...(await objectsOf(selection, shard, context)).map(({ key }) => key));
  expect(keys).toEqual(Array.from({ length: 5003 }, (_, index) => bucket.keyOf(index)));

  bucket.deleted.add(1);
  await expect(objectsOf(selection, shards[0], context)).rejects.toMatchObject({ type: 'SourceChanged' });
  expect(await objectsOf(selection, shards[1], context)).toHaveLength(shards[1].objectCount);
});
