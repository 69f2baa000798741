import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { S3 } from '@aws-sdk/client-s3';
import { execa, type ResultPromise } from 'execa';
import getPort from 'get-port';
import { connect, type Drayage } from '../../src/client.js';
import { SANDBOX_CREDENTIALS, SANDBOX_REGION } from '../../src/sandbox/credentials.js';
import { installProgram } from '../../src/sandbox/programs.js';
import { acceptsConnections, LOOPBACK, startServer } from '../../src/sandbox/server.js';
import { startLocalTemporal } from '../../src/sandbox/temporal.js';
import { launchMinio } from '../../test/support/minio.js';

export type Env = Record<string, string>;

const DRAY = resolve('dist/cli/main.js');
const endings: (() => unknown)[] = [];

/** Dummy credentials, and no way to reach a real account by default. */
export const AWS_ENV: Env = {
  AWS_ACCESS_KEY_ID: SANDBOX_CREDENTIALS.accessKeyId,
  AWS_SECRET_ACCESS_KEY: SANDBOX_CREDENTIALS.secretAccessKey,
  AWS_REGION: SANDBOX_REGION,
  AWS_DEFAULT_REGION: SANDBOX_REGION,
  AWS_EC2_METADATA_DISABLED: 'true',
  METADATA_SERVER_DETECTION: 'none',
};

/** Runs `end` when the current benchmark is done. */
export function atEnd(end: () => unknown): void {
  endings.push(end);
}

export async function endAll(): Promise<void> {
  for (const end of endings.splice(0).toReversed()) await end();
}

export async function scratchFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'drayage-bench-'));
  atEnd(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** The path of a peer's program, installed once from conda-forge. */
export function peer(command: string, ...conda: string[]): Promise<string> {
  return installProgram({ command, conda, advice: 'The benchmarks need micromamba or conda.' });
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function median(values: number[]): number {
  return values.toSorted((left, right) => left - right)[values.length >> 1] ?? NaN;
}

/** Runs a server script in a process of its own, with a free port as its first argument, and returns its URL. */
export async function startHelper(script: string, ...args: string[]): Promise<string> {
  const port = await getPort({ host: LOOPBACK });
  const command = ['--import', 'tsx', script, `${port}`, ...args];
  atEnd((await startServer(process.execPath, command, () => acceptsConnections(port))).stop);
  return `http://${LOOPBACK}:${port}`;
}

export async function startMinio(parent?: string): Promise<{ url: string; s3: S3 }> {
  const minio = await launchMinio(parent);
  atEnd(minio.stop);
  return minio;
}

export interface Deployment {
  env: Env;
  client: Drayage;
  /** Runs an operation through `dray run`, and returns its result. */
  run: <Result>(operation: string, input: object) => Promise<Result>;
  /** The most memory that the worker has held so far. Linux only. */
  peakWorkerMb: () => Promise<number>;
}

/** Temporal as `dray dev` starts it, and one `dray worker`. */
export async function deploy(settings: Env): Promise<Deployment> {
  const namespace = 'bench';
  const temporal = await startLocalTemporal({ namespace });
  atEnd(temporal.stop);
  const env = { ...AWS_ENV, TEMPORAL_ADDRESS: temporal.address, TEMPORAL_NAMESPACE: namespace, ...settings };
  const worker: ResultPromise = execa(process.execPath, [DRAY, 'worker'], { env, reject: false });
  atEnd(() => worker.kill() && worker);
  await new Promise((ready, failed) => {
    worker.stderr?.on('data', (chunk: Buffer) => chunk.includes('Worker ready') && ready(undefined));
    void worker.then(({ stderr }) => failed(new Error(`The worker ended:\n${String(stderr)}`)));
  });
  const client = await connect({ address: temporal.address, namespace });
  atEnd(() => client.close());
  return {
    env,
    client,

    async run(operation, input) {
      const args = [DRAY, 'run', operation, '--json', '--input', JSON.stringify(input)];
      return JSON.parse((await execa(process.execPath, args, { env })).stdout);
    },
    async peakWorkerMb() {
      const status = await readFile(`/proc/${worker.pid}/status`, 'utf8');
      return Math.round(Number(/VmHWM:\s+(\d+)/.exec(status)?.[1]) / 1024);
    },
  };
}
