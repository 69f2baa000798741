import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import envPaths from 'env-paths';
import { check, lock } from 'proper-lockfile';
import { connect, type Drayage } from '../client.js';
import { loadConfig } from '../connections/config.js';
import { awsFingerprint } from '../connections/fingerprint.js';
import { DrayageError } from '../operations/errors.js';
import { DEFAULT_TASK_QUEUE } from '../operations/protocol.js';
import { startLocalTemporal } from '../sandbox/temporal.js';
import { startWorker } from '../worker.js';
import { cancellable } from './follow.js';
import { say } from './output.js';
import type { Session } from './session.js';

const NAMESPACE = 'drayage-local';
// Longer than an orphaned server takes to stop, so that two never share the database.
const LOCK_STALE_MS = 5000;

/** Open workflows of every kind, janitors included. The listing lags, so each is asked itself. */
async function openWorkflows({ temporal }: Drayage): Promise<{ workflowId: string; isChild: boolean }[]> {
  const open = [];
  // A stored value only waits to expire.
  const query = "ExecutionStatus = 'Running' AND WorkflowType != 'drayageStoredValue'";
  for await (const { workflowId } of temporal.workflow.list({ query })) {
    const { closeTime, parentExecution } = await temporal.workflow.getHandle(workflowId).describe();
    if (!closeTime) open.push({ workflowId, isChild: parentExecution !== undefined });
  }
  return open;
}

async function waitUntilIdle(drayage: Drayage): Promise<void> {
  for (let round = 0; ; round++) {
    const open = await openWorkflows(drayage);
    if (open.length === 0) return;
    if (round === 4) say(`Waiting for ${open.map(({ workflowId }) => workflowId).join(', ')} to end.`);
    await sleep(250);
  }
}

/** A Temporal server and a worker for one command. Their state is on disk, apart for each set of AWS accounts. */
export async function startOwnServer(): Promise<Session> {
  const config = await loadConfig();
  const root = process.env.DRAYAGE_STATE_DIR || envPaths('drayage', { suffix: '' }).data;
  const folder = join(root, await awsFingerprint(config));
  await mkdir(folder, { recursive: true, mode: 0o700 });
  say(`No Temporal server is set or running, so dray starts its own, with a worker. Its state is in ${folder}`);
  if (await check(folder, { stale: LOCK_STALE_MS })) say('Waiting for the dray run that is using it.');
  const retries = { forever: true, minTimeout: 200, maxTimeout: 200 };
  // After a laptop's sleep the lock looks lost; whoever waited was asleep as well.
  const release = await lock(folder, { stale: LOCK_STALE_MS, retries, onCompromised: () => undefined });

  // Ctrl-C must leave the worker running, to clean up.
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  const database = join(folder, 'temporal.db');
  const server = await startLocalTemporal({ namespace: NAMESPACE, ui: true, database }).catch((error: Error) => {
    if (!error.message.includes('disk is full')) throw error;
    throw new DrayageError('DiskFull', `The disk of ${folder} is full. Make room, or set DRAYAGE_STATE_DIR.`);
  });
  const local = { address: server.address, namespace: NAMESPACE, taskQueue: DEFAULT_TASK_QUEUE, tls: false };
  const drayage = await connect(local);
  const interrupted = (await openWorkflows(drayage)).filter(({ isChild }) => !isChild);
  for (const { workflowId } of interrupted) say(`Resuming the interrupted run ${workflowId}.`);
  const worker = await startWorker({ ...local, config, watchTables: false });

  const cancelAll = async (): Promise<void> => {
    for (const { workflowId, isChild } of await openWorkflows(drayage)) {
      if (!isChild) await drayage.getRun(workflowId).cancel();
    }
  };
  return {
    drayage,
    uiUrl: server.uiUrl,
    cancelAll,
    async findInterrupted(name, input) {
      for (const { workflowId } of interrupted) {
        if (await drayage.startedWith(workflowId, name, input)) return workflowId;
      }
      return undefined;
    },
    async close() {
      await cancellable(() => waitUntilIdle(drayage), cancelAll);
      await Promise.all([worker.stop(), drayage.close()]);
      await server.stop();
      await release().catch(() => undefined);
    },
  };
}
