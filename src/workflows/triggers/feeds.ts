// The two workflows that fetch a trigger's objects. A sync starts or wakes them; they end when no pipeline wants them.
import {
  type ActivityOptions,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { ListingState } from '../../activities/triggers/list-folder.js';
import { PIPELINES_QUERY, SYNCED_SIGNAL } from '../../pipelines/triggers/protocol.js';
import { call } from '../runtime/call.js';
import { Setbacks } from './setbacks.js';

const HISTORY_EVENTS = 1000;
const ONE_ATTEMPT: ActivityOptions = { retry: { maximumAttempts: 1 } };

const synced = defineSignal<[names: string[]]>(SYNCED_SIGNAL);

/** Repeats `round`, which answers how long to rest, or null when it is not wanted. True if history grew long first. */
async function repeat(
  what: string,
  round: () => Promise<number | null>,
  onSync?: (names: string[]) => void,
): Promise<boolean> {
  let wasSynced = false;
  setHandler(synced, (names) => {
    wasSynced = true;
    onSync?.(names);
  });
  const setbacks = new Setbacks(what);
  while (workflowInfo().historyLength < HISTORY_EVENTS) {
    wasSynced = false;
    const restMs = await setbacks.attempt(round, () => wasSynced);
    // A sync during the round may have come after the round looked.
    if (restMs === null && !wasSynced) return false;
    if (restMs) await condition(() => wasSynced, restMs);
  }
  return true;
}

interface QueueState {
  queue: string;
  environment?: string | undefined;
  /** Every pipeline that has been synced with this queue. */
  names: string[];
}

export async function drayageTriggerQueue({ queue, environment, names: carried }: QueueState): Promise<void> {
  let names = carried;
  setHandler(defineQuery<string[]>(PIPELINES_QUERY), () => names);
  const goesOn = await repeat(
    `read queue ${queue}`,
    async () =>
      (await call('readTriggerQueue', { queue, environment }, `Read queue ${queue}`, ONE_ATTEMPT)) ? 0 : null,
    (added) => (names = [...new Set([...names, ...added])]),
  );
  if (goesOn) await continueAsNew<typeof drayageTriggerQueue>({ queue, environment, names });
}

export async function drayageTriggerListing(state: ListingState): Promise<void> {
  const goesOn = await repeat(`list the folder of pipeline ${state.name}`, async () => {
    const listed = await call('listTriggerFolder', state, 'List the folder', ONE_ATTEMPT);
    state = listed.state;
    return listed.restMs;
  });
  if (goesOn) await continueAsNew<typeof drayageTriggerListing>(state);
}
