// What the pipeline workflow, its activities and clients agree on. Workflows load this file, so it imports only types.
import type { Alert, Pipeline, RunRule } from '../operations/pipeline-definition.js';
import type { Owner, StoredValue, TaskReport, TaskState } from '../operations/pipelines.js';
import type { RunFacts } from './scope.js';

export const PIPELINE_TASK = 'runPipeline';
export const RECORD_QUERY = 'pipelineRecord';
export const STORED_VALUE_WORKFLOW = 'drayageStoredValue';
export const TASK_TYPES_WORKFLOW = 'drayageTaskTypes';

/** A small value itself, or a reference to a large one. */
export type Held<Value> = { value: Value } | { stored: StoredValue };

/** What a run starts with and keeps. */
export interface Snapshot {
  pipeline: Pipeline;
  facts: RunFacts;
  /** The pipelines that this one runs within, outermost first. */
  within: string[];
  force?: boolean | undefined;
}

/** A task, as far as the workflow needs to know it. Tasks are named by their position in the plan. */
export interface PlannedTask {
  name: string;
  run: string;
  /** Whether it runs a task type of the user's, and not an operation. */
  registered?: true | undefined;
  after: number[];
  when?: RunRule | undefined;
  evenIfFailed?: number[] | undefined;
  retries?: number | undefined;
  retryDelay?: string | undefined;
  timeout?: string | undefined;
  forEach?: true | undefined;
  /** The tasks whose results its templates read. */
  reads?: number[] | undefined;
  alerts?: Alert[] | undefined;
}

export interface RunPlan {
  name: string;
  concurrency: number;
  alerts: Alert[];
  tasks: PlannedTask[];
}

/** How a task, or one item of a `forEach`, went. */
export interface Outcome extends TaskReport {
  /** Of a `forEach` task: how many items it has. Their results are under their own keys. */
  items?: number | undefined;
  /** Of an item: a digest of its value. */
  item?: string | undefined;
}

/** Outcomes by key. Older ones are archived, so that the workflow carries few; later entries win. */
export interface Ledger {
  archives: StoredValue[];
  recent: Record<string, Outcome>;
}

/** A try that ends before it has a run of its own must not hide the last one that had: a retry goes on from there. */
export function supersede(earlier: Outcome | undefined, later: Outcome): Outcome {
  const keepsRun = earlier?.run !== undefined && later.run === undefined && later.state !== 'succeeded';
  return keepsRun ? { ...later, run: earlier.run, item: earlier.item } : later;
}

export function outcomeKey(task: string, index?: number): string {
  return index === undefined ? task : `${task}[${index}]`;
}

export function taskOfKey(key: string): string {
  return key.replace(/\[\d+\]$/, '');
}

/** All that is needed to draw a run, retry it, or carry it on in a new history. */
export interface RunRecord {
  snapshot: Held<Snapshot>;
  ledger: Ledger;
  /** The run whose end lets stored values go. */
  owner: Owner;
  /** One letter for each task of the plan. */
  states: string;
}

/** A run that failed its checks has no record. The run that it was to retry may have one. */
export type RecordAnswer = { record: RunRecord } | { retryOf?: string | undefined };

export const STATE_LETTERS: Record<TaskState, string> = {
  pending: '.',
  running: 'r',
  succeeded: 's',
  failed: 'f',
  upstream_failed: 'u',
  skipped: 'k',
  cancelled: 'c',
};

const STATES = Object.keys(STATE_LETTERS) as TaskState[];

export function decodeStates(letters: string): TaskState[] {
  return Array.from(letters, (letter) => STATES.find((state) => STATE_LETTERS[state] === letter) ?? 'pending');
}

/** A pipeline's `progress.detail`. A long pipeline shows the tasks that matter most. */
export interface PipelineDetail {
  tasks: { name: string; state: TaskState; note?: string | undefined }[];
  counts: Partial<Record<TaskState, number>>;
}
