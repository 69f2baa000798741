import type { Message, SQS } from '@aws-sdk/client-sqs';
import pMap from 'p-map';
import { explaining } from '../../connections/aws-errors.js';
import { queueNameOf } from '../../pipelines/triggers/protocol.js';
import type { ActivityContext } from '../runtime/context.js';

const PER_CALL = 10;
const CALLS_AT_ONCE = 32;
const LONG_POLL_SECONDS = 20;
const GATHER = { ms: 250, messages: 1000, characters: 4 * 2 ** 20 };

export function explainingSqs(doing: string): (error: unknown) => never {
  return explaining(doing, {
    QueueDoesNotExist: ['QueueNotFound', 'there is no such queue. `dray trigger setup` creates it.'],
  });
}

/** A client for the region that a queue's URL or ARN names, and what GetQueueUrl needs to find the queue. */
export async function locateQueue(
  queue: string,
  connection: string | undefined,
  { connections }: ActivityContext,
): Promise<{ sqs: SQS; address: { QueueName: string; QueueOwnerAWSAccountId: string | undefined } }> {
  const region = /^(?:arn:[\w-]+:sqs:|https:\/\/sqs\.)([a-z]+(?:-[a-z]+)+-\d+)[:.]/.exec(queue)?.[1];
  const sqs = await connections.aws(`sqs ${region}`, connection, async (settings) => {
    const { SQS } = await import('@aws-sdk/client-sqs');
    // A pipeline's text must not choose where the worker's signed requests go.
    return new SQS({ ...settings, region: region ?? settings.region, useQueueUrlAsEndpoint: false });
  });
  const QueueOwnerAWSAccountId = /[/:](\d{12})[/:][^/:]+$/.exec(queue)?.[1];
  return { sqs, address: { QueueName: queueNameOf(queue), QueueOwnerAWSAccountId } };
}

export class Queue {
  private constructor(
    private readonly sqs: SQS,
    readonly url: string,
    private readonly abortSignal: AbortSignal,
  ) {}

  static async open(queue: string, connection: string | undefined, context: ActivityContext): Promise<Queue> {
    const { sqs, address } = await locateQueue(queue, connection, context);
    const { QueueUrl = '' } = await sqs.getQueueUrl(address).catch(explainingSqs(`find queue ${queue}`));
    return new Queue(sqs, QueueUrl, context.signal);
  }

  /** Waits for a message, and then takes what else is there, in ever wider waves, for a moment. */
  async gather(): Promise<Message[]> {
    const messages = await this.receive(LONG_POLL_SECONDS);
    const until = Date.now() + GATHER.ms;
    const hasRoom = (): boolean =>
      Date.now() < until &&
      messages.length < GATHER.messages &&
      messages.reduce((sum, { Body = '' }) => sum + Body.length, 0) < GATHER.characters;
    for (let last = messages.length; last > 0 && hasRoom();) {
      const calls = Math.min(CALLS_AT_ONCE, Math.ceil(last / 2));
      const wave = (await Promise.all(Array.from({ length: calls }, () => this.receive(0)))).flat();
      messages.push(...wave);
      last = wave.length;
    }
    return messages;
  }

  /** Returns how many it could not delete. */
  async delete(messages: Message[]): Promise<number> {
    const answers = await this.inTens(messages, (Entries) =>
      this.sqs.deleteMessageBatch({ QueueUrl: this.url, Entries }),
    );
    return answers.flatMap(({ Failed = [] }) => Failed).length;
  }

  /** Hands messages back, for the next reader to see at once. */
  async release(messages: Message[]): Promise<void> {
    await this.inTens(messages, (entries) => {
      const Entries = entries.map((entry) => ({ ...entry, VisibilityTimeout: 0 }));
      return this.sqs.changeMessageVisibilityBatch({ QueueUrl: this.url, Entries });
    });
  }

  private async receive(WaitTimeSeconds: number): Promise<Message[]> {
    const { url: QueueUrl, abortSignal } = this;
    const { Messages = [] } = await this.sqs
      .receiveMessage({ QueueUrl, MaxNumberOfMessages: PER_CALL, WaitTimeSeconds }, { abortSignal })
      .catch(explainingSqs(`receive from ${QueueUrl}`));
    return Messages;
  }

  private inTens<Answer>(
    messages: Message[],
    send: (entries: { Id: string; ReceiptHandle: string | undefined }[]) => Promise<Answer>,
  ): Promise<Answer[]> {
    const entries = messages.map(({ ReceiptHandle }, at) => ({ Id: String(at), ReceiptHandle }));
    const tens = Array.from({ length: Math.ceil(entries.length / PER_CALL) }, () => entries.splice(0, PER_CALL));
    return pMap(tens, send, { concurrency: CALLS_AT_ONCE }).catch(explainingSqs(`finish with messages of ${this.url}`));
  }
}
