import { sleep } from '@temporalio/workflow';
import { describeProgress, type Progress, shorten } from '../../operations/protocol.js';
import { backoffMs } from './backoff.js';
import { defineLoop } from './loop.js';
import type { Run } from './run.js';

export interface Check<State> {
  state: State;
  done: boolean;
  progress?: Progress | undefined;
  /** Check again by this time at the latest. */
  dueAt?: number | undefined;
}

export interface Pace {
  checkEveryMs: number;
  /** The last check is made at this time. */
  deadline?: number | undefined;
  /** Check sooner at first, for something that may well be quick. */
  eager?: boolean;
}

export interface Polled<State> {
  state: State;
  timedOut: boolean;
}

/** Repeats `check` on timers until it is done or the deadline passes. `State` is JSON, and small. */
export function definePoll<State>(
  name: string,
  check: (state: State) => Promise<Check<State>>,
): (run: Run, state: State, pace: Pace) => Promise<Polled<State>> {
  const loop = defineLoop<{ state: State; pace: Pace; since: number }, Polled<State>>(
    name,
    async ({ state, pace, since }, host, historyIsLong) => {
      const { checkEveryMs, deadline = Infinity, eager } = pace;
      do {
        const checked = await check(state);
        ({ state } = checked);
        if (checked.progress) host.report(checked.progress);
        const now = Date.now();
        if (checked.done || now >= deadline) return { result: { state, timedOut: !checked.done } };
        const usual = eager ? backoffMs(now - since, checkEveryMs) : checkEveryMs;
        const waitMs = Math.max(1, Math.min(usual, deadline - now, (checked.dueAt ?? Infinity) - now));
        await sleep(waitMs, { summary: checked.progress && shorten(describeProgress(checked.progress)) });
      } while (!historyIsLong());
      return { resume: { state, pace, since } };
    },
  );
  return (run, state, pace) => loop(run, { state, pace, since: Date.now() });
}
