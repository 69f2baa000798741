const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const TERM = String.raw`(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)`;

/** `30s`, `1h30m`, `7 days`. A bare number is refused: Airflow would mean seconds by it, and Temporal milliseconds. */
export const DURATION_PATTERN = new RegExp(`^(?:${TERM} ?)+$`);

export function toMs(duration: string): number {
  let total = 0;
  for (const [, amount, unit = ''] of duration.matchAll(new RegExp(`${TERM}(?![a-z])`, 'g'))) {
    total += Number(amount) * (UNIT_MS[/^m(s|illi)/.test(unit) ? 'ms' : unit.charAt(0)] ?? 0);
  }
  return Math.round(total);
}
