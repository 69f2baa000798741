import { writeFile } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { connect } from '../../src/client.js';
import { forListing } from '../../src/client/listing.js';

const LARGEST_BYTES = 400_000;
const ABOUT_THIS_MACHINE = new Set(['stackTrace', 'identity', 'workerVersion', 'binaryChecksum']);

/** Runs that took the same steps and ended alike need only one witness. */
function pathOf(type, status, { events }) {
  const steps = events.flatMap((event) => [
    event.activityTaskScheduledEventAttributes?.activityType.name,
    event.startChildWorkflowExecutionInitiatedEventAttributes?.workflowType.name,
  ]);
  return [type, status, ...new Set(steps.filter(Boolean))].join(' ');
}

/** Saves a history for each path that the tests took through our workflows, open runs included. */
export async function recordHistories(temporal, version) {
  const drayage = await connect(temporal);
  const client = drayage.temporal;
  const ours = await import('../../src/workflows/index.js');
  const witnesses = new Map();
  for await (const { workflowId, runId, type, status } of forListing(client).workflow.list()) {
    if (!(type in ours)) continue;
    const history = await client.workflow.getHandle(workflowId, runId).fetchHistory();
    const [input] = history.events[0].workflowExecutionStartedEventAttributes.input?.payloads ?? [];
    const isPlain = !input || Buffer.from(input.data).toString().startsWith('{');
    const json = JSON.parse(historyToJSON(history), (name, value) => {
      if (value?.kind === 'TASK_QUEUE_KIND_STICKY') return { name: value.normalName };
      return ABOUT_THIS_MACHINE.has(name) ? undefined : value;
    });
    const fits = isPlain && history.events.length > 4 && JSON.stringify(json).length < LARGEST_BYTES;
    if (fits) witnesses.set(pathOf(type, status.name, history), { type, workflowId, history: json });
  }
  await writeFile(
    `test/upgrades/histories/${version}.json.gz`,
    gzipSync(JSON.stringify([...witnesses.values()]), { level: 9 }),
  );
  await drayage.close();
}
