import { readdir } from 'node:fs/promises';
import pMap from 'p-map';
import { vi } from 'vitest';
import { unique } from '../support/stack.js';
import { startFleet } from './fleet.js';
import { seeded } from './random.js';
import { persistently, runTrial } from './trial.js';
import { PLANTED, startWorld } from './world.js';

const RUNS_AT_ONCE = 14;

async function openWorkflows({ temporal }) {
  const ids = [];
  for await (const { workflowId, type } of temporal.workflow.list({ query: "ExecutionStatus = 'Running'" })) {
    // A stored value only waits to expire.
    if (type !== 'drayageStoredValue') ids.push(workflowId);
  }
  return ids;
}

async function historiesWithSecrets({ temporal }) {
  const ids = [];
  for await (const { workflowId, history } of temporal.workflow.list().intoHistories()) {
    if (Buffer.from(history.constructor.encode(history).finish()).includes(PLANTED)) ids.push(workflowId);
  }
  return ids;
}

/**
 * Takes the scenarios in turn for `runs` runs, under a seeded schedule of faults. The seed fixes which faults are
 * drawn; what they hit still depends on timing. Returns what went wrong, and how often each fault struck.
 */
export async function runCampaign({ scenarios, runs, seed, program, endings, strikeFleet = true }) {
  const random = seeded(seed);
  const stem = unique('chaos');
  const entries = Object.entries(scenarios);
  const trials = Array.from({ length: runs }, (_, index) => {
    const [operation, scenario] = entries[index % entries.length];
    const ending = random.pick(endings ?? [undefined, undefined, undefined, 'cancel', 'terminate', 'refusal']);
    return {
      name: `${stem}-${String(index).padStart(4, '0')}`,
      operation,
      scenario,
      ending,
      random: seeded(random.between(0, 2 ** 30)),
    };
  });
  const world = await startWorld(trials.map(({ name }) => name));
  const fleet = await startFleet({ ...world, program });
  const tally = {};
  const count = (what) => (tally[what] = (tally[what] ?? 0) + 1);

  const calm = new AbortController();
  const striking = strikeFleet && fleet.strike(random, calm.signal, count);
  const checks = await pMap(trials, (trial) => runTrial(trial, { world, fleet, count }), {
    concurrency: RUNS_AT_ONCE,
  }).finally(() => calm.abort());
  await striking;

  const problems = [];
  const allClosed = async () => {
    const open = await persistently(() => openWorkflows(fleet.drayage));
    if (open.length > 0) throw new Error(`Still open: ${open.join(', ')}`);
  };
  await vi.waitFor(allClosed, { timeout: 180_000, interval: 1000 }).catch((error) => problems.push(error.message));
  await fleet.stopWorkers();
  for (const [index, { name, operation, ending = 'no ending' }] of trials.entries()) {
    await checks[index]().catch((error) =>
      problems.push(
        `${name} ${operation} (${ending}): ${error.type ?? ''} ${error.message} ${JSON.stringify(error.actual ?? '').slice(0, 500)}`,
      ),
    );
  }
  problems.push(...(await readdir(fleet.scratch)).map((name) => `Scratch remains: ${name}`));
  problems.push(...(await historiesWithSecrets(fleet.drayage)).map((id) => `A secret is in the history of ${id}`));
  if (fleet.logs().includes(PLANTED)) problems.push('A secret is in a log');
  if (world.sql().includes(PLANTED)) problems.push('A secret is in SQL');
  return { problems, tally, drayage: fleet.drayage };
}
