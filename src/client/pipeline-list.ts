import type { Client } from '@temporalio/client';
import pMap from 'p-map';
import { PIPELINE_TASK } from '../pipelines/run-state.js';
import { describeIfKnown } from './history.js';
import { forListing } from './listing.js';
import { listSynced, type Synced, type SyncTarget } from './pipeline-schedule.js';
import { BROKEN, NEVER, readNote } from './pipeline-wanted.js';
import { type RunSummary, summarize } from './run.js';

const RECENT_RUNS = 1000;

export interface PipelineSummary {
  name: string;
  environment?: string | undefined;
  scheduleId: string;
  source: string;
  state: 'active' | 'paused' | 'broken';
  /** Its cron, why it is paused, or what is broken. */
  note: string;
  nextFires: Date[];
  lastRun?: RunSummary | undefined;
}

/** The newest run of each pipeline among the recent ones, however it was started. */
async function newestRuns({ temporal, taskQueue }: SyncTarget): Promise<Map<string, RunSummary>> {
  const query = `WorkflowType = '${PIPELINE_TASK}' AND TaskQueue = ${JSON.stringify(taskQueue)} AND ExecutionStatus != 'ContinuedAsNew'`;
  const newest = new Map<string, RunSummary>();
  let seen = 0;
  for await (const execution of forListing(temporal).workflow.list({ query, pageSize: RECENT_RUNS })) {
    const [run, key] = [summarize(execution), execution.memo?.pipeline];
    if (typeof key === 'string' && run.startedAt > (newest.get(key)?.startedAt ?? 0)) newest.set(key, run);
    if (++seen >= RECENT_RUNS) break;
  }
  return newest;
}

async function lastFired(temporal: Client, { info }: Synced): Promise<RunSummary | undefined> {
  const id = info.recentActions.at(-1)?.action.workflow.workflowId;
  const described = id === undefined ? undefined : await describeIfKnown(temporal, id);
  return described && summarize(described);
}

export async function listPipelines(target: SyncTarget): Promise<PipelineSummary[]> {
  const [all, newest] = await Promise.all([listSynced(target), newestRuns(target)]);
  const chosen = all.filter(({ mark }) => target.environment === undefined || mark.environment === target.environment);
  const summarizeOne = async (synced: Synced): Promise<PipelineSummary> => {
    const { scheduleId, state, info, mark } = synced;
    const { text: note } = readNote(state.note);
    const runs = [newest.get(scheduleId), await lastFired(target.temporal, synced)].filter((run) => run !== undefined);
    return {
      name: mark.name,
      environment: mark.environment,
      scheduleId,
      source: mark.source,
      state: note.startsWith(BROKEN) ? 'broken' : state.paused ? 'paused' : 'active',
      note,
      nextFires: state.paused ? [] : info.nextActionTimes.filter((time) => time < NEVER).slice(0, 3),
      lastRun: runs.sort((left, right) => left.startedAt.getTime() - right.startedAt.getTime()).at(-1),
    };
  };
  chosen.sort((left, right) => left.scheduleId.localeCompare(right.scheduleId));
  return pMap(chosen, summarizeOne, { concurrency: 8 });
}
