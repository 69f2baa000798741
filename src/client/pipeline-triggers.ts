import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import type { Pipeline } from '../operations/pipeline-definition.js';
import {
  isListing,
  LISTING_WORKFLOW,
  QUEUE_WORKFLOW,
  queueNameOf,
  SYNCED_SIGNAL,
} from '../pipelines/triggers/protocol.js';
import { scheduleIdOf, type SyncTarget } from './pipeline-schedule.js';

const CONCURRENCY = 8;

/**
 * Starts what fetches the events of synced pipelines, or wakes it. Nothing needs stopping: those workflows read each
 * pipeline from its schedule before they deliver, and end once it no longer wants them.
 */
export async function syncTriggers(target: SyncTarget, pipelines: Pipeline[]): Promise<void> {
  const { temporal, taskQueue, environment } = target;
  // S3 dates objects to the second, so a listing can tell old from new only at a whole one.
  const since = Math.ceil(Date.now() / 1000) * 1000;
  const wake = (type: string, workflowId: string, input: object, names: string[]): Promise<unknown> => {
    return temporal.workflow.signalWithStart(type, {
      workflowId,
      taskQueue,
      args: [input],
      signal: SYNCED_SIGNAL,
      signalArgs: [names],
    });
  };
  const listing = pipelines.filter(({ trigger }) => trigger && isListing(trigger));
  const queues = new Map<string, string[]>();
  for (const { name, trigger: { queue } = {} } of pipelines) {
    if (queue) queues.set(queueNameOf(queue), [...(queues.get(queueNameOf(queue)) ?? []), name]);
  }
  // One reader serves all the pipelines of a queue, or each would delete the others' messages.
  await pMap(
    queues,
    ([queue, names]) =>
      wake(QUEUE_WORKFLOW, scheduleIdOf(target, `queue/${queue}`), { queue, environment, names }, names),
    { concurrency: CONCURRENCY },
  );
  await pMap(
    listing,
    ({ name }) => wake(LISTING_WORKFLOW, `${scheduleIdOf(target, name)}/listing`, { name, environment, since }, [name]),
    { concurrency: CONCURRENCY },
  );
  if (listing.length > 0) await sleep(Math.max(0, since - Date.now()));
}
