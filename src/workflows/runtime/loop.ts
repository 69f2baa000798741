import {
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  getExternalWorkflowHandle,
  setHandler,
  startChild,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import { describeProgress, type Progress, shorten } from '../../operations/protocol.js';
import { showDetails } from './details.js';
import { endsRun, rootFailure } from './failure.js';
import type { Run } from './run.js';

const EVENTS_IN_RUN = 500;
const EVENTS_IN_CHILD = 2000;
const HISTORY_BYTES = 4 * 2 ** 20;
// The gap between reports is this share of the loop's age, so a year of them fits in the run's history.
const REPORT_GAP_SHARE = 1 / 100;
const SHORTEST_REPORT_GAP_MS = 1000;

/** What a loop needs from the workflow that it runs in. */
export interface LoopHost {
  readonly rate: number | undefined;
  report(progress: Progress): void;
}

/** Works until it has a result, or until `historyIsLong()`: then it returns the state to resume from. */
type LoopBody<State, Result> = (
  state: State,
  host: LoopHost,
  historyIsLong: () => boolean,
) => Promise<{ result: Result } | { resume: State }>;

interface LoopRun {
  name: string;
  state: unknown;
  rate: number | undefined;
  startedAt: number;
  reportedAt: number;
}

const bodies = new Map<string, LoopBody<unknown, unknown>>();
const reportProgress = defineSignal<[Progress]>('reportProgress');
const setRate = defineSignal<[number]>('setRate');

function historyPasses(events: number): () => boolean {
  return () => workflowInfo().historyLength > events || workflowInfo().historySize > HISTORY_BYTES;
}

/**
 * A loop of any length. It begins in the run's own history, and if that grows long it moves to a child that
 * continues as new. The run itself never does so, because that would spend its janitor's close signal.
 */
export function defineLoop<State, Result>(
  name: string,
  body: LoopBody<State, Result>,
): (run: Run, state: State) => Promise<Result> {
  bodies.set(name, body as LoopBody<unknown, unknown>);
  return async (run, initial) => {
    const startedAt = Date.now();
    const outcome = await body(initial, run, historyPasses(EVENTS_IN_RUN));
    if ('result' in outcome) return outcome.result;

    setHandler(reportProgress, (progress) => run.report(progress));
    let { rate } = run;
    const child = await startChild(drayageLoop, {
      args: [{ name, state: outcome.resume, rate, startedAt, reportedAt: 0 }],
      workflowId: `${workflowInfo().workflowId.slice(0, 200)}/${name}-${uuid4().slice(0, 13)}`,
      cancellationType: 'WAIT_CANCELLATION_COMPLETED',
      parentClosePolicy: 'TERMINATE',
      staticSummary: shorten(run.progress.phase),
    });
    let ended = false;
    const result = child.result().finally(() => (ended = true));
    result.catch(() => undefined);
    await CancellationScope.nonCancellable(async () => {
      for (;;) {
        await condition(() => ended || run.rate !== rate);
        ({ rate } = run);
        if (ended) return;
        // A child that has just ended needs no rate.
        if (rate !== undefined) await child.signal(setRate, rate).catch(() => undefined);
      }
    });
    return (await result) as Result;
  };
}

/** Carries on a loop that outgrew its run's history; see `defineLoop`. */
export async function drayageLoop(loop: LoopRun): Promise<unknown> {
  const body = bodies.get(loop.name);
  const { parent } = workflowInfo();
  if (!body || !parent) throw new Error(`This workflow bundle has no loop "${loop.name}".`);
  setHandler(setRate, (rate) => void (loop.rate = rate));

  let unsent: Progress | undefined;
  const send = async (): Promise<void> => {
    const progress = unsent;
    if (!progress) return;
    [unsent, loop.reportedAt] = [undefined, Date.now()];
    await CancellationScope.nonCancellable(() =>
      getExternalWorkflowHandle(parent.workflowId).signal(reportProgress, progress),
    ).catch(() => undefined);
  };
  const host: LoopHost = {
    get rate() {
      return loop.rate;
    },
    report(progress) {
      showDetails(describeProgress(progress));
      unsent = progress;
      const gap = Math.max(SHORTEST_REPORT_GAP_MS, (Date.now() - loop.startedAt) * REPORT_GAP_SHARE);
      if (Date.now() - loop.reportedAt >= gap) void send();
    },
  };

  let outcome;
  try {
    outcome = await body(loop.state, host, historyPasses(EVENTS_IN_CHILD));
  } catch (error) {
    if (!endsRun(error)) throw error;
    await send();
    throw CancellationScope.current().consideredCancelled ? error : rootFailure(error);
  }
  if ('resume' in outcome) {
    // A cancellation would not carry over to the next run.
    if (CancellationScope.current().consideredCancelled) await CancellationScope.current().cancelRequested;
    return continueAsNew<typeof drayageLoop>({ ...loop, state: outcome.resume });
  }
  await send();
  return outcome.result;
}
