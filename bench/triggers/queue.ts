// An SQS queue that costs next to nothing, as moto is too slow to time against. It never sends a message twice.
import { createHash } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { json, listen, type Served } from '../../test/stand-ins/server.js';

export interface FastQueue extends Served {
  send(bodies: string[]): void;
  deleted(): number;
}

export async function startFastQueue(): Promise<FastQueue> {
  const waiting: object[] = [];
  const arrivals = new EventEmitter();
  let [next, deleted] = [0, 0];
  const server = await listen(async ({ headers, body, url }) => {
    const { Entries, WaitTimeSeconds } = JSON.parse(body.toString()) as {
      Entries?: object[];
      WaitTimeSeconds?: number;
    };
    if (headers['x-amz-target'] === 'AmazonSQS.GetQueueUrl')
      return json({ QueueUrl: `${url.origin}/123456789012/events` });
    if (Entries) {
      deleted += Entries.length;
      return json({ Successful: Entries });
    }
    if (next === waiting.length && WaitTimeSeconds) {
      await once(arrivals, 'sent', { signal: AbortSignal.timeout(WaitTimeSeconds * 1000) }).catch(() => undefined);
    }
    const Messages = waiting.slice(next, next + 10);
    next += Messages.length;
    return json({ Messages });
  });
  return {
    ...server,
    deleted: () => deleted,
    send(bodies) {
      for (const Body of bodies) {
        const id = String(waiting.length);
        waiting.push({
          MessageId: id,
          ReceiptHandle: id,
          Body,
          MD5OfBody: createHash('md5').update(Body).digest('hex'),
        });
      }
      arrivals.emit('sent');
    },
  };
}
