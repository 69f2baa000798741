import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { execa } from 'execa';
import { afterAll, expect, inject, vi } from 'vitest';
import { connect } from '../../src/client.js';

export const stack = inject('stack');
export const DRAY = resolve('dist/cli/main.js');
export const PUBLIC_DATA = resolve('../shared/data/public');
export const NO_PUBLIC_DATA = existsSync(PUBLIC_DATA) ? false : 'the public data folder is absent';

globalThis.temporalRuntime ??= Runtime.install({ logger: new DefaultLogger('ERROR') });

const endings = [];
afterAll(async () => {
  for (const end of endings.splice(0).toReversed()) await end();
});

/** Runs `end` when the test file is done. */
export function atEnd(end) {
  endings.push(end);
}

export function unique(stem) {
  return `${stem}-${randomUUID().slice(0, 8)}`;
}

export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'drayage-test-'));
  atEnd(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** This process's environment without the settings that could point a child at a real service. */
export function cleanEnv() {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(AWS|TEMPORAL|GOOGLE)_/.test(name));
  return { ...Object.fromEntries(inherited), AWS_EC2_METADATA_DISABLED: 'true' };
}

/**
 * A task queue of its own, with a client and real `dray worker` processes.
 * `env` overrides the stack's settings, and `config` is the content of the config file.
 */
export async function deploy({ env: overrides = {}, config = {}, workers = 1, program = DRAY } = {}) {
  const taskQueue = unique('queue');
  const configFile = join(await scratchFolder(), 'config.json');
  await writeFile(configFile, JSON.stringify(config));
  const env = { ...cleanEnv(), ...stack.env, DRAYAGE_TASK_QUEUE: taskQueue, DRAYAGE_CONFIG: configFile, ...overrides };
  const drayage = await connect({ ...stack.temporal, address: env.TEMPORAL_ADDRESS, taskQueue });
  atEnd(() => drayage.close());

  /** Runs the CLI. The answer has `exitCode`, `stdout` and `stderr`. */
  const dray = (args, options = {}) =>
    execa(process.execPath, [program, ...args], {
      extendEnv: false,
      reject: false,
      ...options,
      env: { ...env, ...options.env },
    });

  const startWorker = async (workerEnv = {}) => {
    const child = dray(['worker'], { env: workerEnv, forceKillAfterDelay: false });
    const worker = {
      pid: child.pid,
      log: '',
      async kill(signal = 'SIGKILL') {
        child.kill(signal);
        return child;
      },
    };
    atEnd(() => worker.kill());
    await new Promise((ready, failed) => {
      child.stderr.on('data', (chunk) => (worker.log += chunk).includes('Worker ready') && ready());
      void child.then(() => failed(new Error(`The worker ended:\n${worker.log}`)));
    });
    return worker;
  };

  const started = await Promise.all(Array.from({ length: workers }, () => startWorker()));
  return { drayage, taskQueue, env, dray, startWorker, worker: started[0], workers: started };
}

/** Temporal's own test harness on the shared server, for workers and workflows of a user's own. */
export async function temporalTestEnvironment() {
  const environment = await TestWorkflowEnvironment.createFromExistingServer(stack.temporal);
  atEnd(() => environment.teardown());
  return environment;
}

/** The ids of the open workflows that a run has started, such as its janitor. */
export async function openChildren(drayage, run) {
  const query = `WorkflowId STARTS_WITH '${run.id}/' AND ExecutionStatus = 'Running'`;
  const ids = [];
  for await (const { workflowId } of drayage.temporal.workflow.list({ query })) ids.push(workflowId);
  return ids;
}

/** Like `expect.poll`, which cannot be used in concurrent tests: `await eventually(read).toEqual(value)`. */
export function eventually(read, { interval = 150 } = {}) {
  const check = (matcher) => (expected) =>
    vi.waitFor(async () => expect(await read())[matcher](expected), { timeout: 90_000, interval });
  return new Proxy({}, { get: (_, matcher) => check(matcher) });
}

/** The error that a promise rejects with. */
export function failureOf(promise) {
  return promise.then(
    (result) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(result)}`)),
    (error) => error,
  );
}
