import {
  type ActivityOptions,
  CancellationScope,
  type ChildWorkflowHandle,
  condition,
  continueAsNew,
  defineSignal,
  log,
  setHandler,
  sleep,
  startChild,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { ActivityInput, CleanupName } from '../../activities/all.js';
import { type Cleanup, type CleanupStatus, type JanitorState, shorten } from '../../operations/protocol.js';
import { backoffMs } from './backoff.js';
import { call, callByName, CREATE_TIMEOUT_MS, RETRY } from './call.js';
import { showDetails } from './details.js';
import { endsRun, rootFailure } from './failure.js';

const FALLBACK_CHECK_MS = 10 * 60_000;
const LONGEST_WAIT_MS = 30_000;
const LONGEST_PAUSE_AFTER_FAILURE_MS = 15 * 60_000;
const HISTORY_EVENTS = 10_000;
// A run should not sit on its result for long: its janitor takes over what keeps failing.
const OWNER_RETRY: ActivityOptions = { retry: { ...RETRY, maximumAttempts: 5 } };

/** Replaces the janitor's list. An empty list dismisses it. */
const setCleanups = defineSignal<[Cleanup[]]>('setCleanups');

export type { JanitorState };

/** Runs cleanups in order, each to its end. False if history grew too long first. */
async function runCleanups(
  cleanups: Cleanup[],
  report: (note: string) => void,
  options?: ActivityOptions,
): Promise<boolean> {
  const { historyLength } = workflowInfo();
  for (const { activity, input, what } of cleanups) {
    report(`removing ${what}`);
    for (const since = Date.now(); ; await sleep(backoffMs(Date.now() - since, LONGEST_WAIT_MS))) {
      const { waitingFor } = await callByName<CleanupStatus>(activity, input, `Remove ${what}`, options);
      if (!waitingFor) break;
      report(`removing ${what}: waiting for ${waitingFor}`);
      if (workflowInfo().historyLength > historyLength + HISTORY_EVENTS) return false;
    }
  }
  return true;
}

/** A run's side of its janitor. Name a thing, `watch` it, and only then create it. */
export class Janitor {
  private readonly cleanups = new Map<string, Cleanup>();
  private child: Promise<ChildWorkflowHandle<typeof drayageJanitor>> | undefined;
  private handedOver = false;

  constructor(private readonly warn: (warning: string) => void) {}

  /**
   * Has `activity` remove `what` when the run ends, however it ends. Watching the same `what` again replaces its
   * input. Cleanups run last to first, so watch staged files before the job that reads them.
   */
  async watch<Name extends CleanupName>(what: string, activity: Name, input: ActivityInput<Name>): Promise<void> {
    this.cleanups.set(what, { activity, input, what });
    await this.tellChild();
  }

  /** `what` is gone, or is to stay. */
  async forget(what: string): Promise<void> {
    if (this.cleanups.delete(what)) await this.tellChild();
  }

  /** Lets the run return at once, and the janitor clean up after it. */
  handOver(): void {
    this.handedOver = true;
  }

  async finish(report: (note: string) => void): Promise<void> {
    if (this.handedOver || this.cleanups.size === 0) return;
    const what = [...this.cleanups.keys()].join(' and ');
    try {
      if (await runCleanups(this.list(), report, OWNER_RETRY)) {
        this.cleanups.clear();
        await this.tellChild();
      } else {
        this.warn(`The run's janitor is still waiting to remove ${what}.`);
      }
    } catch (error) {
      if (!endsRun(error)) throw error;
      this.warn(`The run's janitor keeps trying to remove ${what}. ${rootFailure(error).message}`);
    }
  }

  private list(): Cleanup[] {
    return [...this.cleanups.values()].reverse();
  }

  private tellChild(): Promise<void> {
    return CancellationScope.nonCancellable(async () => {
      const [child, cleanups] = [this.child, this.list()];
      if (cleanups.length === 0) this.child = undefined;
      if (child) {
        // Someone may have terminated the janitor; the run still cleans up by itself.
        await (await child).signal(setCleanups, cleanups).catch(() => log.warn('The janitor is gone.'));
        return;
      }
      const { workflowId, firstExecutionRunId: firstRunId } = workflowInfo();
      this.child = startChild(drayageJanitor, {
        args: [{ owner: { workflowId, firstRunId }, cleanups }],
        workflowId: `${workflowId.slice(0, 200)}/janitor-${uuid4().slice(0, 13)}`,
        parentClosePolicy: 'REQUEST_CANCEL',
        cancellationType: 'ABANDON',
        staticSummary: shorten(`Clean up after ${workflowId}`),
      });
      await this.child;
    });
  }
}

/** Cleans up after a run that ended without doing so itself: one that was terminated or timed out. */
export async function drayageJanitor(state: JanitorState): Promise<void> {
  let woken = false;
  // Closing the owner cancels its janitor.
  CancellationScope.current().cancelRequested.catch(() => (woken = true));
  setHandler(setCleanups, (cleanups) => void (state.cleanups = cleanups));
  const dismissed = (): boolean => state.cleanups.length === 0;

  const keepTrying = async (step: () => Promise<boolean>): Promise<void> => {
    for (const since = Date.now(); !dismissed();) {
      if (workflowInfo().historyLength > HISTORY_EVENTS) await continueAsNew<typeof drayageJanitor>(state);
      try {
        if (await step()) return;
      } catch (error) {
        if (!endsRun(error)) throw error;
        const message = `The janitor failed and will try again. ${rootFailure(error).message}`;
        log.error(message);
        showDetails(message);
        await sleep(backoffMs(Date.now() - since, LONGEST_PAUSE_AFTER_FAILURE_MS));
      }
    }
  };

  await CancellationScope.nonCancellable(async () => {
    await keepTrying(async () => {
      if (state.ownerClosed) return true;
      const age = Date.now() - workflowInfo().startTime.getTime();
      const waitMs = state.unparented ? backoffMs(age, 2 * LONGEST_WAIT_MS) : FALLBACK_CHECK_MS;
      if (!woken) await condition(() => woken || dismissed(), waitMs);
      if (dismissed()) return true;
      // A reset also closes a run and cancels its children, and then the work goes on.
      state.ownerClosed = await call('hasRunClosed', state.owner, 'Confirm that the run has ended');
      woken = false;
      return state.ownerClosed;
    });
    const sweep = (): Promise<boolean> => runCleanups(state.cleanups, showDetails);
    // Terminate does not stop a running activity, which may yet create what was just looked for.
    const lastCreation = Date.now() + CREATE_TIMEOUT_MS;
    await keepTrying(sweep);
    if (!dismissed()) await sleep(Math.max(1, lastCreation - Date.now()));
    await keepTrying(sweep);
  });
}
