// Histories are users' stored data: what a released version recorded must replay on today's code.
import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { historyFromJSON } from '@temporalio/common/proto-utils';
import { Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import * as workflows from '../../src/workflows/index.js';
import '../support/stack.js';

const FOLDER = 'test/upgrades/histories';
const recorded = readdirSync(FOLDER).flatMap((file) => JSON.parse(gunzipSync(readFileSync(`${FOLDER}/${file}`))));
const bundle = readFileSync('dist/workflow-bundle.js', 'utf8');

async function failuresOf(runs, code = bundle) {
  const histories = runs.map(({ workflowId, history }) => ({ workflowId, history: historyFromJSON(history) }));
  const failures = [];
  for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle: { code } }, histories)) {
    if (error) failures.push(`${workflowId}: ${error.message}`);
  }
  return failures;
}

/** The run as it stood about halfway, when a worker had a task to take. */
function midRun({ history: { events }, ...run }) {
  const tasks = events.flatMap((event, at) => (event.workflowTaskStartedEventAttributes ? [at] : []));
  return { ...run, history: { events: events.slice(0, tasks[tasks.length >> 1] + 1) } };
}

test('every workflow has a recorded history', () => {
  const types = Object.keys(workflows).filter((name) => name !== 'proxyDrayageActivities');
  expect(types.filter((name) => !recorded.some(({ type }) => type === name))).toEqual([]);
});

test('every recorded run replays, whole and from its middle', async () => {
  expect([...(await failuresOf(recorded)), ...(await failuresOf(recorded.map(midRun)))]).toEqual([]);
});

test('a renamed step would be caught', async () => {
  const loads = recorded.filter(({ type }) => type === 'loadIntoTable');
  expect((await failuresOf(loads, bundle.replaceAll("'inspectTable'", "'lookAtTable'"))).join()).toMatch(
    /nondeterminism/i,
  );
});
