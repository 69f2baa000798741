// What the workflow and the activity of a prefix operation must decide alike. Workflows load this, so it has no zod.
import { DrayageError } from './errors.js';
import { isFolder, parseLocation } from './location.js';
import type { Counts } from './protocol.js';

/** How many failures a slice hands on, and how many slices' are kept. */
export const FAILURES_PER_SLICE = 20;
export const FAILING_SLICES_KEPT = 5;
const FAILURES_IN_MESSAGE = 5;

/** An object that the service would not act on, and why. */
export interface KeyFailure {
  url: string;
  code: string;
  reason: string;
}

export interface Tally {
  counts: Counts;
  outputs: KeyFailure[][];
}

export const INTO_ITSELF = 'is inside the source, so copies would be taken for objects to copy';

/** `env-` to `env-copied-` is not inside: with `rawPrefix` it is a neighbour, whose keys the source leaves out. */
export function copiesIntoItself(input: { source: string; destination: string }): boolean {
  const [source, destination] = [parseLocation(input.source), parseLocation(input.destination)];
  if (source.bucket !== destination.bucket || !destination.key.startsWith(source.key)) return false;
  return isFolder(source) || /^(\/|$)/.test(destination.key.slice(source.key.length));
}

function failIfAny(type: string, verb: string, { counts, outputs }: Tally): void {
  const { failed = 0, objectCount = 0 } = counts;
  if (failed === 0) return;
  const failures = outputs.flat();
  const lines = failures
    .slice(0, FAILURES_IN_MESSAGE)
    .map(({ url, code, reason }) => `\n  ${reason.includes(url) ? '' : `${url}: `}${reason} (${code})`);
  const message = `${failed} of ${failed + objectCount} objects could not be ${verb}:${lines.join('')}`;
  throw new DrayageError(type, message, { objectCount, failed, failures });
}

export function copyOutcome(
  tally: Tally,
  warnings: string[],
): { objectCount: number; bytes: number; skipped: number; warnings?: string[] } {
  failIfAny('CopyFailed', 'copied', tally);
  const { objectCount = 0, bytes = 0, skipped = 0 } = tally.counts;
  return { objectCount, bytes, skipped, ...(warnings.length > 0 && { warnings }) };
}

export function deleteOutcome(tally: Tally): { objectCount: number } {
  failIfAny('DeleteFailed', 'deleted', tally);
  return { objectCount: tally.counts.objectCount ?? 0 };
}
