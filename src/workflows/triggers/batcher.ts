import {
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import {
  type Arrival,
  BACKLOG_QUERY,
  type Batching,
  bytesOf,
  DELIVER_SIGNAL,
  type Delivery,
  MAX_BATCH_BYTES,
  type PipelineRef,
  takeFirst,
} from '../../pipelines/triggers/protocol.js';
import { call } from '../runtime/call.js';
import { Seen, type SeenGroup } from './seen.js';
import { Setbacks } from './setbacks.js';

const HISTORY_EVENTS = 2000;
const HISTORY_BYTES = 8 * 2 ** 20;
const MOST_CARRIED_BYTES = 2 * MAX_BATCH_BYTES;
const MOST_RUNS_AT_ONCE = 200;

type Waiting = Arrival & { since: number };

interface BatcherState {
  pipeline: PipelineRef;
  batching?: Batching | undefined;
  waiting?: Waiting[];
  seen?: SeenGroup[];
}

/** The objects that are in no run yet, in the order of their arrival. */
class Backlog {
  bytes = 0;

  constructor(readonly objects: Waiting[]) {
    for (const object of objects) this.bytes += bytesOf(object);
  }

  add(object: Waiting): void {
    this.objects.push(object);
    this.bytes += bytesOf(object);
  }

  /** When the next batch is to start. */
  dueAt({ size, windowMs }: Batching): number {
    const isFull = this.objects.length >= size || this.bytes > MAX_BATCH_BYTES;
    return isFull ? 0 : (this.objects[0]?.since ?? Infinity) + windowMs;
  }

  /** As many of the batches that are due as one step can start. */
  takeDue(batching: Batching): Arrival[][] {
    const batches: Arrival[][] = [];
    const least = this.bytes - MAX_BATCH_BYTES;
    while (this.dueAt(batching) <= Date.now() && batches.length < MOST_RUNS_AT_ONCE && this.bytes > least) {
      const batch = takeFirst(this.objects, batching.size, MAX_BATCH_BYTES);
      for (const object of batch) this.bytes -= bytesOf(object);
      batches.push(batch);
    }
    return batches;
  }
}

/**
 * Drops repeated objects, batches the rest and starts a run for each batch. The first delivery starts it, and it ends
 * when it has nothing left to remember. Cancelled, it first starts what is waiting.
 */
export async function drayageTrigger({ pipeline, batching: carried, ...state }: BatcherState): Promise<void> {
  const [backlog, seen] = [new Backlog(state.waiting ?? []), new Seen(state.seen ?? [])];
  let latest = carried;
  let [deliveries, cancelled] = [0, false];
  CancellationScope.current().cancelRequested.catch(() => (cancelled = true));
  setHandler(defineQuery<number>(BACKLOG_QUERY), () => backlog.bytes);
  setHandler(defineSignal<[Delivery]>(DELIVER_SIGNAL), ({ batching, objects }) => {
    const since = Date.now();
    latest = batching;
    deliveries++;
    for (const object of objects) if (seen.add(object.id, since, batching.dedupeMs)) backlog.add({ ...object, since });
  });
  const setbacks = new Setbacks(`start runs of pipeline ${pipeline.name}`);

  await CancellationScope.nonCancellable(async () => {
    while (latest) {
      const batching = cancelled ? { ...latest, windowMs: 0 } : latest;
      const { historyLength, historySize } = workflowInfo();
      const isLong = historyLength > HISTORY_EVENTS || historySize > HISTORY_BYTES;
      if (isLong && backlog.bytes <= MOST_CARRIED_BYTES && !cancelled) {
        await continueAsNew<typeof drayageTrigger>({ pipeline, batching, waiting: backlog.objects, seen: seen.groups });
      }
      const batches = backlog.takeDue(batching);
      if (batches.length > 0) {
        // Not a local activity: its batches must be in history first, or a crash could have them cut another way.
        const start = (): Promise<number> => call('startTriggeredRuns', { pipeline, batching, batches }, 'Start runs');
        while ((await setbacks.attempt(start)) === undefined);
        continue;
      }
      const isIdle = backlog.objects.length === 0;
      const wakeAt = isIdle ? (seen.groups.at(-1)?.to ?? 0) + batching.dedupeMs : backlog.dueAt(batching);
      if (isIdle && (cancelled || wakeAt <= Date.now())) return;
      const known = deliveries;
      await condition(() => deliveries > known || cancelled, Math.max(1, wakeAt - Date.now()));
    }
  });
}
