import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { gate, LOST, startProxy } from '../support/proxy.js';
import { eventually, stack } from '../support/stack.js';
import { created, direct, viaSns } from './events.js';
import { deployTriggers, makeQueue } from './support.js';

async function shuffled(items) {
  return (await fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed: 7, numRuns: 1 }))[0];
}

test(
  '5,000 shuffled events, a tenth of them twice, with two kills: each object is in exactly one run',
  { timeout: 240_000 },
  async () => {
    const proxy = await startProxy(stack.aws.endpoint);
    const { watch, worker, startWorker, list } = await deployTriggers({ env: { AWS_ENDPOINT_URL_SQS: proxy.url } });
    // Long keys fill the history, so that the batching workflow also continues as new.
    const keys = Array.from({ length: 5000 }, (_, at) => `in/${'long/'.repeat(180)}${at} +.csv`);
    const records = keys.map((key) => created('bar', key));
    const events = await shuffled([...records, ...records.filter((_, at) => at % 10 === 0)]);
    const messages = [];
    while (events.length > 0)
      messages.push((messages.length % 2 ? viaSns : direct)(...events.splice(0, 1 + (messages.length % 39))));
    const queue = await makeQueue({ VisibilityTimeout: '5' });
    const pipeline = await watch({ folder: 's3://bar/in/', queue: queue.name, batchSize: 170, batchWindow: '2s' });

    // One kill comes with messages received and not handed over, and one with them handed over and not deleted.
    let current = worker;
    for (const fatal of ['ReceiveMessage', 'DeleteMessageBatch']) {
      const [held, before] = [gate(), (await pipeline.runs()).length];
      await queue.send(...messages.splice(0, 50));
      await eventually(async () => (await pipeline.runs()).length).toBeGreaterThan(before);
      const remove = proxy.rule(async ({ action, forward }) => {
        if (action !== fatal) return undefined;
        const answer = fatal === 'ReceiveMessage' && (await forward());
        return answer && !String(answer.body).includes('ReceiptHandle') ? answer : held.pass().then(() => LOST);
      });
      await Promise.all([queue.send(...messages.splice(0, 50)), held.reached.then(() => current.kill())]);
      remove();
      held.open();
      current = await startWorker();
    }
    await queue.send(...messages);

    await eventually(queue.size, { interval: 500 }).toBe(0);
    await eventually(async () => (await pipeline.keys()).length, { interval: 1000 }).toBeGreaterThanOrEqual(5000);
    await eventually(async () => [...new Set((await pipeline.runs()).map(({ status }) => status.name))]).toEqual([
      'COMPLETED',
    ]);
    expect(await pipeline.keys()).toEqual(keys.toSorted());
    expect(await list("WorkflowType = 'drayageTrigger' AND ExecutionStatus = 'ContinuedAsNew'")).not.toEqual([]);
  },
);
