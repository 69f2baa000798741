import { DrayageError } from '../../operations/errors.js';
import type { ObjectSummary } from '../../operations/object-fields.js';
import { didYouMean } from '../../operations/validate.js';

export interface TransformCall {
  inputPath: string;
  /** The function writes this file. */
  outputPath: string;
  args: string[];
  /** Aborts on cancel and at the timeout. */
  signal: AbortSignal;
}

export interface KeyMatch extends ObjectSummary {
  /** Reads the object's user metadata, which a listing does not have. */
  metadata(): Promise<Record<string, string>>;
}

export interface KeyCheckContext {
  /** The URL or pattern that these are the matches of. */
  pattern: string;
  params: Record<string, unknown>;
  workflowId: string;
  runId: string;
  startedAt: string;
  signal: AbortSignal;
}

export type Transform = (call: TransformCall) => unknown;
export type KeyCheck = (matches: KeyMatch[], context: KeyCheckContext) => boolean | Promise<boolean>;

export interface FunctionOptions {
  /** What `transformObject` can run as its `function`. */
  transforms?: Record<string, Transform> | undefined;
  /** What `waitForKeys` can run as its `check`. */
  keyChecks?: Record<string, KeyCheck> | undefined;
}

/** Runs reach code only by these names, so an inherited one such as `constructor` must not count. */
export function findRegistered<Entry>(entries: Record<string, Entry> | undefined, name: string, where: string): Entry {
  const found = entries && Object.hasOwn(entries, name) ? entries[name] : undefined;
  if (found) return found;
  throw new DrayageError(
    'NotRegistered',
    `The worker has no "${name}" in ${where}.${didYouMean(name, Object.keys(entries ?? {}))}`,
  );
}
