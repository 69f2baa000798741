import { setTimeout as sleep } from 'node:timers/promises';
import type { Message } from '@aws-sdk/client-sqs';
import { Context, log } from '@temporalio/activity';
import type { SyncTarget } from '../../client/pipeline-schedule.js';
import { findRoute, type Route } from '../../client/trigger-routes.js';
import { DrayageError, ignoringFailure } from '../../operations/errors.js';
import { type Arrival, PIPELINES_QUERY, queueNameOf } from '../../pipelines/triggers/protocol.js';
import { parseS3Events } from '../../pipelines/triggers/s3-events.js';
import { ownDeployment } from '../pipelines/values.js';
import type { ActivityContext } from '../runtime/context.js';
import { Feeder, triggerConnection } from './feeder.js';
import { Queue } from './sqs.js';

const TURN_MS = 3_600_000;
// A queue with no visibility timeout would hand back a message that stays at once.
const PAUSE_AFTER_NOTHING_MS = 250;

interface Readers {
  active: Route[];
  /** Whether a pipeline that is paused or broken may want an object. Its message then stays. */
  holds: (object: Arrival) => boolean;
  /** How the active ones reach the queue. */
  ways: [queue: string, connection: string | undefined][];
}

/** Read anew for every round, as a message that no known pipeline wants is deleted. */
async function findReaders(target: SyncTarget, queue: string, context: ActivityContext): Promise<Readers> {
  const { workflowId = '' } = Context.current().info.workflowExecution ?? {};
  const names = await target.temporal.workflow.getHandle(workflowId).query<string[]>(PIPELINES_QUERY);
  let someBroken = false;
  const found = await Promise.all(
    names.map((name) =>
      findRoute(target, name).catch((error: unknown) => {
        someBroken = true;
        return ignoringFailure('InvalidPipeline')(error);
      }),
    ),
  );
  const routes = found.flatMap((route) => (route && queueNameOf(route.trigger.queue ?? '') === queue ? route : []));
  const active = routes.filter(({ paused }) => !paused);
  return {
    active,
    holds: (object) => someBroken || routes.some(({ paused, takes }) => paused && takes(object)),
    ways: active.map(({ trigger }) => [trigger.queue ?? '', triggerConnection(trigger, target.environment, context)]),
  };
}

async function openQueue({ ways }: Readers, context: ActivityContext): Promise<Queue | undefined> {
  const [first, ...others] = await Promise.all(ways.map((way) => Queue.open(...way, context)));
  const other = others.find(({ url }) => url !== first?.url);
  if (!other) return first;
  throw new DrayageError(
    'InvalidPipeline',
    `Triggers name two queues of one name, ${first?.url} and ${other.url}. Rename one.`,
  );
}

/** Hands the messages' objects to Temporal, and returns the messages that may now be deleted. */
async function handOver(messages: Message[], readers: Readers, feeder: Feeder, { url }: Queue): Promise<Message[]> {
  const parsed = messages.map((message) => ({ message, ...parseS3Events(message.Body) }));
  const objects = parsed.flatMap((each) => each.objects);
  await Promise.all(readers.active.map((route) => feeder.deliver(route, objects.filter(route.takes))));
  for (const { message, problem } of parsed) {
    if (problem) log.warn(`Message ${message.MessageId} of ${url} is left to the dead-letter policy: ${problem}.`);
  }
  return parsed.filter((each) => !each.problem && !each.objects.some(readers.holds)).map(({ message }) => message);
}

/** Reads a queue for a turn, by long polls. False once no pipeline wants it read. */
export async function readTriggerQueue(
  input: { queue: string; environment?: string | undefined },
  context: ActivityContext,
): Promise<boolean> {
  const target = ownDeployment(input.environment);
  const first = await findReaders(target, input.queue, context);
  const queue = await openQueue(first, context);
  if (!queue) return false;
  const feeder = new Feeder(target, context.signal);
  let deleting: Promise<unknown> | undefined;
  try {
    for (const until = Date.now() + TURN_MS; Date.now() < until;) {
      const messages = await queue.gather();
      const readers = await findReaders(target, input.queue, context);
      if (JSON.stringify(readers.ways) !== JSON.stringify(first.ways)) {
        await queue.release(messages);
        return true;
      }
      const done = await handOver(messages, readers, feeder, queue);
      await deleting;
      // It overlaps the next round. What is not deleted comes again, and is known as a repeat.
      deleting = queue.delete(done).then(
        (failed) => failed > 0 && log.warn(`${failed} messages of ${queue.url} were not deleted.`),
        (error: Error) => log.error(context.connections.secrets.scrub(error.message)),
      );
      if (done.length === 0) await sleep(PAUSE_AFTER_NOTHING_MS);
    }
    return true;
  } finally {
    await deleting;
  }
}
