const FIRST_WAIT_MS = 250;

/** Waits grow with the time waited so far, so that a short job is noticed soon and a long one costs few checks. */
export function backoffMs(waitedMs: number, longestMs: number): number {
  return Math.ceil(Math.min(longestMs, Math.max(FIRST_WAIT_MS, waitedMs / 2)));
}
