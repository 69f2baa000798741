import { CancellationScope, condition, sleep } from '@temporalio/workflow';
import type { ActivityInput, ActivityResult, SliceName } from '../../activities/all.js';
import {
  type Counts,
  describeProgress,
  describeRate,
  type Progress,
  type RateRule,
  type Slice,
  type SliceResult,
} from '../../operations/protocol.js';
import { callByName, RETRY } from './call.js';
import { defineLoop } from './loop.js';
import type { Run } from './run.js';

const DEFAULT_WINDOW = 8;
const SHORTEST_SLICE_MS = 1000;
const LONGEST_SLICE_MS = 10_000;
// One slice manages this rate with ease, so a low cap is not cut into slivers.
const RATE_PER_SLICE = 500;

export interface FanOut<Shared = unknown, Shard = unknown> {
  /** What every slice gets. */
  shared: Shared;
  shards: Shard[];
  /** `done` is the count named by `counted`. */
  progress: Omit<Progress, 'done'> & { counted: string };
  /** How many slices run at once, over all workers. */
  window?: number;
  /** Given if the slices share the run's rate cap: the rule that set it. Progress then says which cap applies. */
  rated?: RateRule;
  maxAttempts?: number | undefined;
  /** How many of the slices' outputs to keep. Default: all. */
  maxOutputs?: number;
}

export interface FanOutResult<Output> {
  counts: Counts;
  /** In the order in which the slices ended. */
  outputs: Output[];
}

interface Pending {
  shardIndex: number;
  cursor?: unknown;
}

interface State extends FanOutResult<unknown> {
  job: FanOut & { activity: string; taskQueue: string };
  startedAt: number;
  /** Shards that are begun, and come before those from `nextShard` on. */
  begun: Pending[];
  nextShard: number;
}

const loop = defineLoop<State, FanOutResult<unknown>>('fan-out', async (state, host, historyIsLong) => {
  const { job, begun, counts, outputs } = state;
  const { counted, ...progress } = job.progress;
  const slices = new CancellationScope();
  const errors: unknown[] = [];
  let running = 0;
  let slicesEnded = 0;

  const waiting = (): number => begun.length + job.shards.length - state.nextShard;
  const rate = (): number | undefined => (job.rated ? host.rate : undefined);
  const report = (): void => {
    const note = job.rated ? describeRate(job.rated, host.rate) : progress.note;
    host.report({ ...progress, note, done: counts[counted] ?? 0 });
  };

  const runSlice = async ({ shardIndex, cursor }: Pending, share: number | undefined): Promise<void> => {
    // Early slices are short, so that progress shows soon.
    const sliceMs = Math.min(LONGEST_SLICE_MS, Math.max(SHORTEST_SLICE_MS, Date.now() - state.startedAt));
    const slice = { shared: job.shared, shard: job.shards[shardIndex], shardIndex, cursor, sliceMs, rate: share };
    const result = await callByName<SliceResult<unknown, unknown>>(
      job.activity,
      slice satisfies Slice<unknown, unknown, unknown>,
      describeProgress({
        ...progress,
        done: counts[counted] ?? 0,
        note: `part ${shardIndex + 1} of ${job.shards.length}`,
      }),
      { taskQueue: job.taskQueue, retry: { ...RETRY, maximumAttempts: job.maxAttempts ?? RETRY.maximumAttempts } },
    );
    for (const [name, count] of Object.entries(result.counts)) counts[name] = (counts[name] ?? 0) + count;
    if (result.output !== undefined && outputs.length < (job.maxOutputs ?? Infinity)) outputs.push(result.output);
    report();
    if (result.restMs && (result.cursor !== undefined || waiting() > 0))
      await sleep(result.restMs, { summary: 'Keep to the rate' });
    if (result.cursor !== undefined) begun.push({ shardIndex, cursor: result.cursor });
  };

  const fillWindow = (): void => {
    const cap = rate();
    const width = Math.min(job.window ?? DEFAULT_WINDOW, Math.ceil((cap ?? Infinity) / RATE_PER_SLICE));
    const share = cap && cap / Math.min(width, running + waiting());
    while (running < width && waiting() > 0) {
      const next = begun.shift() ?? { shardIndex: state.nextShard++ };
      running++;
      void slices
        .run(() => runSlice(next, share))
        .catch((error: unknown) => {
          errors.push(error);
          slices.cancel();
        })
        .finally(() => {
          running--;
          slicesEnded++;
        });
    }
  };

  report();
  // Cancelled slices still hand in their counts, so this waits for them whatever happens.
  await CancellationScope.nonCancellable(async () => {
    do {
      if (!slices.consideredCancelled && !historyIsLong()) fillWindow();
      const seen = slicesEnded;
      await condition(() => running === 0 || slicesEnded > seen);
    } while (running > 0 || (waiting() > 0 && !slices.consideredCancelled && !historyIsLong()));
  });
  if (errors.length > 0) throw errors[0];
  if (slices.consideredCancelled) await slices.cancelRequested;
  return waiting() > 0 ? { resume: state } : { result: { counts, outputs } };
});

type SliceOf<Name extends SliceName> = ActivityInput<Name> & Slice<unknown, unknown, unknown>;
type OutputOf<Name extends SliceName> = NonNullable<(ActivityResult<Name> & SliceResult<unknown, unknown>)['output']>;

/**
 * Works through shards on the heavy queue, a window at a time and a slice at a time, and sums their counts.
 * If it fails or is cancelled, no slice is still running and `run.progress.done` says how far it came.
 */
export async function fanOut<Name extends SliceName>(
  run: Run,
  activity: Name,
  job: FanOut<SliceOf<Name>['shared'], SliceOf<Name>['shard']>,
): Promise<FanOutResult<OutputOf<Name>>> {
  const result = await loop(run, {
    job: { ...job, activity, taskQueue: run.deployment.heavyQueue },
    startedAt: Date.now(),
    begun: [],
    nextShard: 0,
    counts: {},
    outputs: [],
  });
  return result as FanOutResult<OutputOf<Name>>;
}
