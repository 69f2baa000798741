import { mkdir, readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import getPort from 'get-port';
import { findProgram, type Program } from './programs.js';
import { acceptsConnections, LOOPBACK, startServer, type Stoppable } from './server.js';

const TEMPORAL: Program = {
  command: 'temporal',
  conda: ['temporalio-cli'],
  advice: 'Install the Temporal CLI (https://docs.temporal.io/cli) or micromamba, and put it on PATH.',
  // The SDK downloads the CLI only as part of starting it.
  async fromMakers(folder) {
    const downloadDir = join(folder, 'bin');
    await mkdir(downloadDir, { recursive: true });
    const { TestWorkflowEnvironment } = await import('@temporalio/testing');
    const server = { executable: { type: 'cached-download', downloadDir } } as const;
    await (await TestWorkflowEnvironment.createLocal({ server })).teardown();
    const [downloaded = ''] = await readdir(downloadDir);
    await rename(join(downloadDir, downloaded), join(downloadDir, 'temporal'));
  },
};

// The defaults poll task queues 20 times a second, which would pace every step of a run.
const TUNING = [
  'history.transferProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxPollRPS=1000',
  'history.visibilityProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxTimeShift="50ms"',
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
];

// Its heap is small and mostly garbage, so Go's default would spend much of the server's time collecting.
const SERVER_ENV = { TEMPORAL_VERSION_CHECK_DISABLED: '1', GOGC: '300' };

export interface LocalTemporalOptions {
  namespace: string;
  port?: number | undefined;
  ui?: boolean | undefined;
  uiPort?: number | undefined;
  /** Keeps the state in this SQLite file. Default: in memory. */
  database?: string | undefined;
}

export interface LocalTemporal extends Stoppable {
  address: string;
  uiUrl?: string | undefined;
}

async function servesNamespace(address: string, namespace: string): Promise<boolean> {
  const connection = Connection.lazy({ address });
  try {
    await connection.withDeadline(Date.now() + 2000, () => connection.workflowService.describeNamespace({ namespace }));
    return true;
  } catch {
    return false;
  } finally {
    await connection.close();
  }
}

export async function startLocalTemporal(options: LocalTemporalOptions): Promise<LocalTemporal> {
  const { namespace, database } = options;
  const command = await findProgram(TEMPORAL);
  const port = options.port ?? (await getPort({ host: LOOPBACK }));
  const uiPort = options.ui ? (options.uiPort ?? (await getPort({ host: LOOPBACK }))) : undefined;
  const address = `${LOOPBACK}:${port}`;
  const args = [
    ['server', 'start-dev', '--ip', LOOPBACK, '--port', `${port}`, '--namespace', namespace, '--log-level', 'error'],
    uiPort ? ['--ui-port', `${uiPort}`] : ['--headless'],
    database ? ['--db-filename', database] : [],
    TUNING.flatMap((setting) => ['--dynamic-config-value', setting]),
  ].flat();
  const isReady = async (): Promise<boolean> => (await acceptsConnections(port)) && servesNamespace(address, namespace);
  const server = await startServer(command, args, isReady, SERVER_ENV);
  return { ...server, address, uiUrl: uiPort ? `http://${LOOPBACK}:${uiPort}` : undefined };
}
