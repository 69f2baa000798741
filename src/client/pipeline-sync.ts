import { setTimeout as sleep } from 'node:timers/promises';
import { ScheduleAlreadyRunning, type ScheduleDescription } from '@temporalio/client';
import pMap from 'p-map';
import { DrayageError } from '../operations/errors.js';
import type { PipelineEntry } from '../pipelines/tables/compile.js';
import { toTimestamp } from './pipeline-fires.js';
import {
  describeSchedule,
  ignoringMissingSchedule,
  listSynced,
  type Mark,
  markOf,
  scheduleIdOf,
  type Synced,
  type SyncTarget,
} from './pipeline-schedule.js';
import { syncTriggers } from './pipeline-triggers.js';
import { readNote, type Wanted, wantedSchedule } from './pipeline-wanted.js';

const CONCURRENCY = 8;
const LISTING_LAG_MS = 10_000;

export interface PipelineSource {
  /** Marks the schedules that it makes. It touches no others. */
  name: string;
  entries: PipelineEntry[];
  /** Whether a pipeline that is not among the entries is still there. */
  keeps?: ((name: string) => boolean) | undefined;
}

export interface SyncOptions {
  /** Say what would change, and change nothing. */
  dryRun?: boolean | undefined;
  /** Replace the schedules of the same names that another source made. */
  takeOver?: boolean | undefined;
}

export interface SyncChange {
  name: string;
  scheduleId: string;
  change: 'created' | 'updated' | 'unchanged' | 'removed' | 'refused';
  paused?: boolean | undefined;
  /** Why it is broken or refused. */
  problem?: string | undefined;
}

/** Pausing or unpausing by hand replaces the note, so then the digest is read from the action. */
function isCurrent({ state, action }: ScheduleDescription, wanted: Wanted): boolean {
  const onlyWithoutNote = !state.paused && !readNote(state.note).digest;
  return action.memo?.digest === wanted.digest && !onlyWithoutNote && (state.paused || !wanted.held);
}

async function write(target: SyncTarget, mark: Mark, wanted: Wanted, current?: ScheduleDescription): Promise<void> {
  const scheduleId = scheduleIdOf(target, mark.name);
  const options = wanted.options(current);
  if (!current) {
    await target.temporal.schedule
      .create({ ...options, scheduleId, memo: { drayage: mark } })
      .catch((error: unknown) => {
        // Another worker has just synced the same source.
        if (!(error instanceof ScheduleAlreadyRunning)) throw error;
      });
    return;
  }
  const handle = target.temporal.schedule.getHandle(scheduleId);
  await handle.update((latest) => wanted.options(latest));
  // An update cannot carry these. Under one request id, they happen once however many workers sync.
  const { triggerImmediately, backfill: [missed] = [] } = options.state;
  if (!triggerImmediately && !missed) return;
  const { temporal } = target;
  const backfillRequest = missed && [{ startTime: toTimestamp(missed.start), endTime: toTimestamp(missed.end) }];
  const patch = { triggerImmediately: triggerImmediately ? {} : null, backfillRequest };
  await temporal.workflowService.patchSchedule({
    namespace: temporal.options.namespace,
    scheduleId,
    requestId: wanted.digest,
    patch,
  });
}

async function syncEntry(
  target: SyncTarget,
  source: string,
  entry: PipelineEntry,
  listed: Synced | undefined,
  { dryRun, takeOver }: SyncOptions,
): Promise<SyncChange> {
  const { name, key } = entry;
  const scheduleId = scheduleIdOf(target, name);
  const wanted = wantedSchedule(target, entry, new Date());
  const problem = 'problem' in entry && !entry.disabled ? entry.problem : undefined;
  const report = (change: SyncChange['change'], paused?: boolean): SyncChange => ({
    name,
    scheduleId,
    change,
    paused,
    problem,
  });
  if (listed?.mark.source === source && readNote(listed.state.note).digest === wanted.digest) {
    return report('unchanged', listed.state.paused);
  }

  let current = await describeSchedule(target, scheduleId);
  const maker = current && markOf(current)?.source;
  if (current && maker !== source) {
    if (!maker || !takeOver) {
      const why = maker
        ? `was made from ${maker}. Rename this pipeline, or sync with --take-over.`
        : 'is not one of Drayage.';
      return { name, scheduleId, change: 'refused', problem: `The schedule ${scheduleId} ${why}` };
    }
    if (!dryRun) await target.temporal.schedule.getHandle(scheduleId).delete();
    current = undefined;
  }
  if (current && isCurrent(current, wanted)) return report('unchanged', current.state.paused);
  const { taskQueue, environment } = target;
  if (!dryRun) await write(target, { name, taskQueue, environment, source, key }, wanted, current);
  return report(current ? 'updated' : 'created', wanted.options(current).state.paused);
}

/** The next sync trusts the listing, so this one is not done until the listing shows its work. */
async function awaitListing(target: SyncTarget, changes: SyncChange[], before: Map<string, Synced>): Promise<void> {
  const written = changes.filter(({ change }) => change !== 'unchanged' && change !== 'refused');
  for (const since = Date.now(); written.length > 0 && Date.now() - since < LISTING_LAG_MS; await sleep(100)) {
    const notes = new Map((await listSynced(target)).map(({ scheduleId, state }) => [scheduleId, state.note]));
    const shows = ({ scheduleId, change }: SyncChange): boolean => {
      const [now, earlier] = [notes.get(scheduleId), before.get(scheduleId)?.state.note];
      if (change !== 'updated') return notes.has(scheduleId) === (change === 'created');
      return now !== earlier || !readNote(earlier).digest;
    };
    if (written.every(shows)) return;
  }
}

/** Makes a source's Temporal Schedules match its pipelines. */
export async function syncSource(
  target: SyncTarget,
  source: PipelineSource,
  options: SyncOptions = {},
): Promise<SyncChange[]> {
  const listed = (await listSynced(target)).filter(({ mark }) => mark.environment === target.environment);
  const byId = new Map(listed.map((synced) => [synced.scheduleId, synced]));
  const own = listed.filter(({ mark }) => mark.source === source.name);
  const names = new Set(source.entries.map(({ name }) => name));
  const absent = own.filter(({ mark }) => !names.has(mark.name) && !source.keeps?.(mark.name));
  // A broken item may have lost its name too. Its schedule goes by the old one until it is mended.
  const entries = source.entries.map((entry) => {
    if (!('problem' in entry) || byId.has(scheduleIdOf(target, entry.name))) return entry;
    return { ...entry, name: absent.find(({ mark }) => mark.key === entry.key)?.mark.name ?? entry.name };
  });
  const brokenKeys = new Set(entries.flatMap((entry) => ('problem' in entry ? [entry.key] : [])));
  const gone = absent.filter(({ mark }) => !brokenKeys.has(mark.key));

  const syncOne = (entry: PipelineEntry): Promise<SyncChange> => {
    const scheduleId = scheduleIdOf(target, entry.name);
    const sync = (version: PipelineEntry): Promise<SyncChange> =>
      syncEntry(target, source.name, version, byId.get(scheduleId), options);
    // What cannot be sent, or what Temporal refuses, breaks that schedule alone.
    return sync(entry).catch((error: Error) => {
      if (!(error instanceof DrayageError || error instanceof TypeError)) throw error;
      return sync({ name: entry.name, key: entry.key, problem: error.message });
    });
  };
  const changes = await pMap(entries, syncOne, { concurrency: CONCURRENCY });
  const removals = gone.map(({ mark, scheduleId }): SyncChange => ({ name: mark.name, scheduleId, change: 'removed' }));
  if (options.dryRun) return [...changes, ...removals];

  const ours = entries.filter((_, at) => changes[at]?.change !== 'refused');
  const enabled = ours.flatMap((entry) => ('pipeline' in entry && !entry.pipeline.paused ? [entry.pipeline] : []));
  await syncTriggers(target, enabled);
  const remove = ({ scheduleId }: SyncChange): Promise<void> => {
    return target.temporal.schedule.getHandle(scheduleId).delete().catch(ignoringMissingSchedule);
  };
  await pMap(removals, remove, { concurrency: CONCURRENCY });
  await awaitListing(target, [...changes, ...removals], byId);
  return [...changes, ...removals];
}
