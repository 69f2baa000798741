// What clients, workflows and activities agree on. Workflows load this file, so it imports nothing.

export const DEFAULT_TASK_QUEUE = 'drayage';
export const ACTIVITY_PREFIX = 'drayage.';
export const PROGRESS_QUERY = 'progress';
export const SET_RATE_UPDATE = 'setMaxWriteUnitsPerSecond';
export const JANITOR_WORKFLOW = 'drayageJanitor';
export const DRY_RUN_WORKFLOW = 'drayageDryRun';

/** Memo key: the last progress of a run that has ended, readable with no worker. */
export const FINAL_PROGRESS_MEMO = 'progress';

/** Memo key: a job of this run may have taken effect, so starting the run again could repeat it. */
export const MAY_HAVE_APPLIED_MEMO = 'mayHaveApplied';

export function heavyQueueOf(taskQueue: string): string {
  return `${taskQueue}-heavy`;
}

export interface Progress {
  phase: string;
  done: number;
  /** Absent while unknown. */
  total?: number | undefined;
  /** What `done` and `total` count. */
  unit?: string | undefined;
  /** Such as which write rate applies, and why. */
  note?: string | undefined;
  /** More for `dray watch` to draw, such as a pipeline's tasks. */
  detail?: unknown;
}

export function describeProgress({ phase, done, total, unit, note }: Progress): string {
  const amount = unit ? `: ${done}${total === undefined ? '' : ` of ${total}`} ${unit}` : '';
  return `${phase}${amount}${note ? ` (${note})` : ''}`;
}

/** What `--dry-run` prints: the steps that a run would take, and whatever its checks found. */
export interface Plan {
  steps: string[];
  [finding: string]: unknown;
}

/** The cap that a run starts with, and why. */
export interface RateRule {
  /** Absent for no cap. */
  perSecond?: number | undefined;
  unit: string;
  reason: string;
}

export function describeRate({ perSecond, unit, reason }: RateRule, current = perSecond): string {
  const cap = current === undefined ? 'no cap' : `at most ${current} ${unit} a second`;
  return `${cap}: ${current === perSecond ? reason : 'changed during the run'}`;
}

export type Counts = Record<string, number>;

/** The work that a fan-out hands to one activity call. */
export interface Slice<Shared, Shard, Cursor = never> {
  shared: Shared;
  shard: Shard;
  shardIndex: number;
  /** Where the last slice of this shard stopped. */
  cursor?: Cursor | undefined;
  /** Take no new work after this long. */
  sliceMs: number;
  /** This slice's share of the run's cap, in units a second. */
  rate?: number | undefined;
}

export interface SliceResult<Cursor = never, Output = never> {
  /** Absent when the shard is finished. */
  cursor?: Cursor | undefined;
  /** Of this slice alone; the workflow sums them. */
  counts: Counts;
  /** Something small for the workflow to keep. */
  output?: Output | undefined;
  /** Rate that was spent ahead of time, which the workflow sleeps off on a timer. */
  restMs?: number | undefined;
}

/** One thing to remove when a run ends: a call to an activity that answers `CleanupStatus`. */
export interface Cleanup {
  activity: string;
  input: unknown;
  /** What it removes, as in "temp table tmp_x". */
  what: string;
}

export interface JanitorState {
  owner: { workflowId: string; firstRunId: string };
  cleanups: Cleanup[];
  ownerClosed?: boolean;
  /** An activity started it, so no close signal will come, and it has only its timer. */
  unparented?: boolean;
}

/** A cleanup that must wait for something says so, and is called again after a timer. */
export interface CleanupStatus {
  waitingFor?: string | undefined;
}

/** What an activity that looks at a remote job must say. It adds whatever else its workflow needs. */
export interface JobStatus {
  ended: boolean;
  succeeded: boolean;
  progress?: Partial<Progress> | undefined;
}

const LONGEST_SUMMARY = 120;

/** Temporal Cloud refuses summaries above 400 bytes. */
export function shorten(summary: string, length = LONGEST_SUMMARY): string {
  const characters = Array.from(summary);
  if (characters.length <= length) return summary;
  return `${characters.slice(0, length / 2).join('')}…${characters.slice(1 - length / 2).join('')}`;
}

/** The Temporal UI reads a run's summary and details as Markdown, in which a key could pass for a link. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[[\]<*`\\]/g, '\\$&');
}
