import { setTimeout as sleep } from 'node:timers/promises';
import type { Run, RunStatus } from '../client.js';
import { describeProgress } from '../operations/protocol.js';
import { printable, say } from './output.js';
import { detailLines } from './pipeline/progress.js';

const BAR_WIDTH = 24;
// Each look is a query, which costs the server and the worker time that only a live bar is worth.
const REFRESH_MS = { bar: 500, log: 2000 };
const LOG_EVERY_MS = 10_000;

export function statusLines({ progress, trouble }: RunStatus): string[] {
  return [...(progress ? [describeProgress(progress), ...detailLines(progress)] : []), ...(trouble ? [trouble] : [])];
}

function bar({ progress }: RunStatus): string {
  if (!progress?.total) return '';
  const share = Math.min(1, progress.done / progress.total);
  return `${'█'.repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, '░')} ${Math.floor(share * 100)}% `;
}

/** A terminal gets a live bar. A log gets a line when the phase or the trouble changes, and now and then. */
async function showProgress(run: Run<unknown>, signal: AbortSignal): Promise<void> {
  // A terminal that does not tell its size would get a bar of no lines.
  const terminal = process.stderr.rows > 0 ? await import('log-update') : undefined;
  const draw = terminal?.createLogUpdate(process.stderr, { showCursor: true });
  signal.addEventListener('abort', () => draw?.clear());
  let logged = { headline: '', text: '', at: 0 };
  for (;;) {
    await sleep(draw ? REFRESH_MS.bar : REFRESH_MS.log, undefined, { signal });
    const status = await run.status().catch(() => undefined);
    if (!status || signal.aborted) continue;
    const text = statusLines(status).join('\n');
    const headline = `${status.progress?.phase} ${status.trouble}`;
    if (draw) {
      draw(printable(bar(status) + text));
    } else if (
      text &&
      text !== logged.text &&
      (headline !== logged.headline || Date.now() - logged.at > LOG_EVERY_MS)
    ) {
      say(text);
      logged = { headline, text, at: Date.now() };
    }
  }
}

/** Runs `work`. The first Ctrl-C calls `cancel` and goes on waiting; a second one leaves at once. */
export async function cancellable<Result>(work: () => Promise<Result>, cancel: () => Promise<void>): Promise<Result> {
  let firstAt: number | undefined;
  const onInterrupt = (): void => {
    // npm passes on the signal that the terminal has already sent.
    if (firstAt !== undefined) return Date.now() - firstAt < 500 ? undefined : process.exit(130);
    firstAt = Date.now();
    say('\nCancelling, and waiting for the cleanup. Press Ctrl-C again to leave now.');
    cancel().catch((error: Error) => say(error.message));
  };
  process.on('SIGINT', onInterrupt);
  try {
    return await work();
  } finally {
    process.off('SIGINT', onInterrupt);
  }
}

/** Shows a run's progress on standard error until it ends. */
export async function follow<Result>(
  run: Run<Result>,
  { cancelOnInterrupt }: { cancelOnInterrupt?: () => Promise<void> } = {},
): Promise<Result> {
  const ended = new AbortController();
  showProgress(run, ended.signal).catch(() => undefined);
  try {
    return await (cancelOnInterrupt ? cancellable(() => run.result(), cancelOnInterrupt) : run.result());
  } finally {
    ended.abort();
  }
}
