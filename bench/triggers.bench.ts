import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SQS } from '@aws-sdk/client-sqs';
import type { Drayage } from '../src/client.js';
import { SANDBOX_CREDENTIALS, SANDBOX_REGION } from '../src/sandbox/credentials.js';
import { listen } from '../test/stand-ins/server.js';
import { created, direct } from '../test/triggers/events.js';
import { atEnd, deploy, median, scratchFolder, seconds } from './support/harness.js';
import { type FastQueue, startFastQueue } from './triggers/queue.js';

const SINGLES = 20;
const EVENTS = 60_000;
const BATCH_SIZE = 1000;

let made = 0;
const messages = (folder: string, count: number): string[] =>
  Array.from({ length: count }, () => direct(created('bar', `${folder}/2024/01/part-${made++}.csv`)));

async function until(condition: () => boolean): Promise<void> {
  for (const deadline = Date.now() + 90_000; !condition(); await sleep(2)) {
    if (Date.now() > deadline) throw new Error('The runs did not all start.');
  }
}

/** Receives, parses and deletes, and starts nothing. */
async function bareLoop(queue: FastQueue): Promise<void> {
  const sqs = new SQS({ endpoint: queue.url, region: SANDBOX_REGION, credentials: { ...SANDBOX_CREDENTIALS } });
  const QueueUrl = `${queue.url}/123456789012/events`;
  const drain = async (): Promise<void> => {
    const { Messages = [] } = await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10 });
    if (Messages.length === 0) return;
    for (const { Body = '' } of Messages) JSON.parse(Body);
    await sqs.deleteMessageBatch({
      QueueUrl,
      Entries: Messages.map(({ MessageId: Id, ReceiptHandle }) => ({ Id, ReceiptHandle })),
    });
    return drain();
  };
  await Promise.all(Array.from({ length: 32 }, drain));
}

async function largestHistory({ temporal }: Drayage): Promise<string> {
  const runs = [];
  for await (const { workflowId, runId } of temporal.workflow.list({
    query: "WorkflowId = 'drayage:batched/trigger'",
  })) {
    runs.push(await temporal.workflow.getHandle(workflowId, runId).describe());
  }
  const [events, bytes] = [runs.map((run) => run.historyLength), runs.map((run) => run.historySize ?? 0)];
  return `${runs.length} histories of at most ${Math.max(...events)} events and ${(Math.max(...bytes) / 1e6).toFixed(1)} MB`;
}

/** From a message in the queue to the first task of its run, which is a request to a server that notes it. */
export default async function triggers(): Promise<void> {
  const [queue, bareQueue] = await Promise.all([startFastQueue(), startFastQueue()]);
  let objectsSeen = 0;
  const bucket = await listen(({ url }) => {
    objectsSeen += Number(url.searchParams.get('prefix')?.replace('/', '') ?? 0);
    return { body: '<ListBucketResult/>' };
  });
  for (const server of [queue, bareQueue, bucket]) atEnd(server.stop);
  const { client: drayage, peakWorkerMb } = await deploy({
    AWS_ENDPOINT_URL_SQS: queue.url,
    AWS_ENDPOINT_URL: bucket.url,
  });
  const folder = await scratchFolder();
  for (const [name, batchSize] of Object.entries({ single: 1, batched: BATCH_SIZE })) {
    const trigger = { folder: `s3://bar/${name}/`, queue: 'events', batchSize };
    const tasks = { first: { run: 'listObjects', with: { prefix: 's3://sink/{{ event.objects.size }}/' } } };
    await writeFile(join(folder, `${name}.yaml`), JSON.stringify({ name, trigger, tasks }));
  }
  await drayage.pipelines.sync([folder]);
  const time = (bodies: string[]): Promise<number> => {
    const expected = objectsSeen + bodies.length;
    queue.send(bodies);
    return seconds(() => until(() => objectsSeen >= expected));
  };

  await time(messages('single', 1));
  const delays: number[] = [];
  while (delays.length < SINGLES) delays.push(await sleep(300).then(() => time(messages('single', 1))));
  console.log(
    `  Batch size 1, message to first task: median ${median(delays).toFixed(2)} s, slowest of ${SINGLES} ${Math.max(...delays).toFixed(2)} s`,
  );

  const ours = EVENTS / (await time(messages('batched', EVENTS)));
  await until(() => queue.deleted() === made);
  bareQueue.send(messages('batched', EVENTS));
  const bare = EVENTS / (await seconds(() => bareLoop(bareQueue)));
  console.log(`  Batch size ${BATCH_SIZE}, ${EVENTS} messages to first tasks: ${Math.round(ours)} events/s`);
  console.log(
    `  A bare SDK loop that only receives and deletes: ${Math.round(bare)} events/s (ours is ${(ours / bare).toFixed(2)} of it)`,
  );
  console.log(
    `  Batching workflow: ${await largestHistory(drayage)}. Worker's peak memory: ${await peakWorkerMb()} MB`,
  );
}
