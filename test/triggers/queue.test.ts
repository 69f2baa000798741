import { Glue } from '@aws-sdk/client-glue';
import { describe, expect, test } from 'vitest';
import { withQueueNotification } from '../../src/activities/triggers/fit-notification.js';
import { writePipeline } from '../pipelines/support.js';
import { makeBucket, putObjects, s3 } from '../support/aws.js';
import { eventually, failureOf, stack, unique } from '../support/stack.js';
import { created, direct, viaEventBridge, viaSns } from './events.js';
import { deployTriggers, makeQueue, sqs } from './support.js';

const { drayage, dray, watch, worker, statusOf, taskQueue } = await deployTriggers({
  config: { staging: 's3://bar/in/tmp/' },
});
const folder = 's3://bar/in/';
const put = (key) => created('bar', key);
const attributesOf = async (QueueUrl) =>
  (await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes;

describe.concurrent('a queue', () => {
  test('every record of every wrapping starts one run; repeats and other events start none', async () => {
    const queue = await makeQueue();
    const pipeline = await watch({ folder, suffix: '.csv', queue: queue.url });
    const first = put('in/a b+ü.csv');
    await queue.send(
      direct(first, put('in/b.csv'), put('in/no.txt'), put('out/no.csv'), created('other', 'in/no.csv')),
      direct(put('in/.drayage/1/no.csv'), put(`in/tmp/${'a'.repeat(20)}/no.csv`), {
        ...put('in/no.csv'),
        eventName: 'ObjectRemoved:Delete',
      }),
      JSON.stringify({ Service: 'Amazon S3', Event: 's3:TestEvent' }),
      viaSns(put('in/c.csv'), first),
      viaEventBridge(put('in/d.csv')),
    );
    await eventually(queue.size).toBe(0);
    await queue.send(viaEventBridge(first), direct(put('in/b.csv')));
    await eventually(pipeline.batches).toEqual([
      ['in/a b+ü.csv'],
      ['in/b.csv'],
      ['in/b.csv'],
      ['in/c.csv'],
      ['in/d.csv'],
    ]);
    expect(await pipeline.events()).toContainEqual(
      expect.objectContaining({ url: 's3://bar/in/c.csv', bucket: 'bar', key: 'in/c.csv', size: 1 }),
    );
  });

  test('a batch starts at its size or at the end of its window, and drops repeats', async () => {
    const [full, timed] = [await makeQueue(), await makeQueue()];
    const bySize = await watch({ folder, queue: full.name, batchSize: 3, batchWindow: '1h' });
    const byTime = await watch({ folder, queue: timed.name, batchWindow: '1s' });
    const [a, b, c, d] = ['in/a', 'in/b', 'in/c', 'in/d'].map(put);
    await Promise.all([full.send(direct(a, a, b, c, b, d)), timed.send(direct(a, b, a))]);
    await eventually(byTime.batches).toEqual([['in/a', 'in/b']]);
    await eventually(bySize.batches).toEqual([['in/a', 'in/b', 'in/c']]);
    expect(await bySize.events()).toEqual([
      { objects: expect.any(Array), urls: ['a', 'b', 'c'].map((name) => folder + name) },
    ]);
    await drayage.temporal.workflow.getHandle(`${bySize.id}/trigger`).cancel();
    await eventually(bySize.batches).toEqual([['in/a', 'in/b', 'in/c'], ['in/d']]);
  });

  test('an unreadable message is logged, goes to the dead-letter queue and blocks nothing', async () => {
    const dead = await makeQueue();
    const RedrivePolicy = JSON.stringify({
      deadLetterTargetArn: (await attributesOf(dead.url)).QueueArn,
      maxReceiveCount: 2,
    });
    const queue = await makeQueue({ RedrivePolicy, VisibilityTimeout: '1' });
    const pipeline = await watch({ folder, queue: queue.name });
    await queue.send('not json', direct(put('in/a')));
    await eventually(pipeline.keys).toEqual(['in/a']);
    await eventually(
      async () => (await sqs.receiveMessage({ QueueUrl: dead.url })).Messages?.map(({ Body }) => Body) ?? [],
    ).toContain('not json');
    expect(worker.log).toMatch(`${queue.name} is left to the dead-letter policy: it is not JSON`);
  });

  test("pipelines share a queue, and a paused one's messages wait for it", async () => {
    const queue = await makeQueue();
    const all = await watch({ folder, queue: queue.name });
    const csv = await watch({ folder, suffix: '.csv', queue: queue.url });
    await queue.send(direct(put('in/a.csv')), direct(put('in/b.txt')));
    await eventually(csv.keys).toEqual(['in/a.csv']);
    await csv.sync({ paused: true });
    await queue.send(direct(put('in/c.csv')));
    await eventually(all.keys).toEqual(['in/a.csv', 'in/b.txt', 'in/c.csv']);
    expect(await csv.keys()).toEqual(['in/a.csv']);
    await csv.sync();
    await eventually(csv.keys).toEqual(['in/a.csv', 'in/c.csv']);
    await eventually(queue.size).toBe(0);

    for (const pipeline of [all, csv]) await pipeline.sync({ trigger: undefined });
    await queue.send(direct(put('in/late.csv')));
    await eventually(() => statusOf(`${taskQueue}:queue/${queue.name}`)).toBe('COMPLETED');
    expect([await queue.size(), (await all.keys()).length]).toEqual([1, 3]);
  });

  test('a missing queue is reported, and read once it exists', async () => {
    const name = unique('queue');
    const pipeline = await watch({ folder, queue: name });
    await eventually(() => worker.log).toMatch(`Cannot find queue ${name}: there is no such queue`);
    await sqs.sendMessage({ ...(await sqs.createQueue({ QueueName: name })), MessageBody: direct(put('in/a')) });
    await eventually(pipeline.keys).toEqual(['in/a']);
  });

  test('the bucket settles what an EventBridge key with + or % means', async () => {
    const [bucket, queue] = [await makeBucket({ 'a+b': '', 'c d': '' }), await makeQueue()];
    const pipeline = await watch({ folder: `s3://${bucket}/`, queue: queue.name });
    await queue.send(...['a+b', 'c+d'].map((key) => viaEventBridge(created(bucket, '', { key }))));
    await eventually(pipeline.keys).toEqual(['a+b', 'c d']);
  });
});

describe.concurrent('setting up', () => {
  test("EventBridge's and other events' notifications stay", () => {
    const current = { EventBridgeConfiguration: {}, TopicConfigurations: [{ Events: ['s3:ObjectRemoved:*'] }] };
    expect(withQueueNotification(current, 'arn', { prefix: 'in/day=1/', suffix: '' })).toMatchObject({
      ...current,
      QueueConfigurations: [{ Filter: { Key: { FilterRules: [{ Value: 'in/day' }] } } }],
    });
  });

  test("the command keeps other notifications, and the bucket's own event then starts a Glue job", async () => {
    const [bucket, other, queue, job] = [await makeBucket(), await makeQueue(), unique('queue'), unique('job')];
    const Filter = { Key: { FilterRules: [{ Name: 'prefix', Value: 'logs/' }] } };
    const theirs = {
      Id: 'theirs',
      QueueArn: (await attributesOf(other.url)).QueueArn,
      Events: ['s3:ObjectCreated:*'],
      Filter,
    };
    await s3.putBucketNotificationConfiguration({
      Bucket: bucket,
      NotificationConfiguration: { QueueConfigurations: [theirs] },
    });
    const trigger = { folder: `s3://${bucket}/in/`, match: '**/*.csv', queue };
    const given = {
      '--source_bucket': '{{ event.bucket }}',
      '--source_key': '{{ event.key }}',
      '--target_bucket': 'lake',
    };
    const tasks = {
      etl: {
        run: 'runGlueJob',
        with: { job, role: 'glue', scriptText: 'pass', scriptFolder: `s3://${bucket}/scripts/`, arguments: given },
      },
    };
    const { queueUrl, changes } = JSON.parse(
      (await dray(['trigger', 'setup', await writePipeline({ name: 'p', trigger, tasks }), '--json'])).stdout,
    );
    expect(changes).toHaveLength(3);
    expect(await drayage.run('setUpTriggerQueue', { folder: trigger.folder, suffix: '.csv', queue })).toEqual({
      queueUrl,
      changes: [],
    });
    expect(await s3.getBucketNotificationConfiguration({ Bucket: bucket })).toMatchObject({
      QueueConfigurations: [theirs, { Events: ['s3:ObjectCreated:*'] }],
    });
    const { Policy, RedrivePolicy } = await attributesOf(queueUrl);
    expect(JSON.parse(Policy).Statement).toMatchObject([
      { Condition: { ArnEquals: { 'aws:SourceArn': `arn:aws:s3:::${bucket}` } } },
    ]);
    expect(RedrivePolicy).toMatch(`${queue}-dead`);

    const pipeline = await watch(trigger, { tasks });
    await putObjects(bucket, { 'in/q1 2024+.csv': 'a' });
    await eventually(async () => (await pipeline.runs()).map(({ status }) => status.name)).toEqual(['COMPLETED']);
    const { JobRuns } = await new Glue(stack.aws).getJobRuns({ JobName: job });
    expect(JobRuns).toMatchObject([
      { Arguments: { '--source_bucket': bucket, '--source_key': 'in/q1 2024+.csv', '--target_bucket': 'lake' } },
    ]);
  });

  test("it widens its own notification, keeps a queue's policy, and refuses an overlap before making anything", async () => {
    const Statement = { Sid: 'theirs', Effect: 'Allow', Principal: '*', Action: 'sqs:GetQueueUrl' };
    const [bucket, queue, rival] = [
      await makeBucket(),
      await makeQueue({ Policy: JSON.stringify({ Statement }) }),
      unique('queue'),
    ];
    await drayage.run('setUpTriggerQueue', { folder: `s3://${bucket}/in/deep/`, queue: queue.name });
    await drayage.run('setUpTriggerQueue', { folder: `s3://${bucket}/in/`, suffix: '.csv', queue: queue.url });
    const { QueueConfigurations } = await s3.getBucketNotificationConfiguration({ Bucket: bucket });
    expect(QueueConfigurations).toMatchObject([{ Filter: { Key: { FilterRules: [{ Value: 'in/' }] } } }]);
    expect(JSON.parse((await attributesOf(queue.url)).Policy).Statement).toMatchObject([
      Statement,
      { Effect: 'Allow' },
    ]);
    expect(
      await failureOf(drayage.run('setUpTriggerQueue', { folder: `s3://${bucket}/`, queue: rival })),
    ).toMatchObject({ type: 'NotificationOverlap' });
    expect((await sqs.listQueues({ QueueNamePrefix: rival })).QueueUrls ?? []).toEqual([]);
  });
});
