// Three real workers and a Temporal server with its state on disk, and the faults that strike them.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort from 'get-port';
import { startLocalTemporal } from '../../src/sandbox/temporal.js';
import { atEnd, deploy, scratchFolder, stack } from '../support/stack.js';

// Longer than the heartbeat timeout, so that the worker comes back to steps that are no longer its own.
const PAUSE_MS = 13_000;

export async function startFleet({ env, config, program }) {
  const [folder, scratch, port] = [await scratchFolder(), await scratchFolder(), await getPort({ host: '127.0.0.1' })];
  const startServer = () =>
    startLocalTemporal({ namespace: stack.temporal.namespace, port, database: join(folder, 'temporal.db') });
  let server = await startServer();
  atEnd(() => server.stop());
  const settings = { ...env, TEMPORAL_ADDRESS: server.address, DRAYAGE_SCRATCH_DIR: scratch };
  const { drayage, workers, startWorker } = await deploy({ env: settings, config, program, workers: 3 });
  const everyWorker = [...workers];

  const replace = (signal) => async (index) => {
    await workers[index].kill(signal);
    everyWorker.push((workers[index] = await startWorker()));
  };
  const faults = {
    'kill -9': replace('SIGKILL'),
    SIGTERM: replace('SIGTERM'),
    async pause(index) {
      process.kill(workers[index].pid, 'SIGSTOP');
      await sleep(PAUSE_MS);
      process.kill(workers[index].pid, 'SIGCONT');
    },
    async 'server restart'() {
      await server.stop();
      server = await startServer();
    },
  };

  return {
    drayage,
    scratch,
    logs: () => everyWorker.map(({ log }) => log).join(''),
    stopWorkers: () => Promise.all(workers.map((worker) => worker.kill('SIGTERM'))),
    /** Strikes until `signal` aborts: each kind once, and then at random. */
    async strike(random, signal, count) {
      const kinds = Object.keys(faults);
      for (let round = 0; !signal.aborted; round++) {
        await sleep(random.between(1000, 4000));
        const kind = kinds[round] ?? random.pick([...kinds, 'kill -9', 'SIGTERM']);
        count(kind);
        await faults[kind](random.between(0, 2));
      }
    },
  };
}
