import { once } from 'node:events';
import type { Command } from 'commander';
import type { StackOptions } from '../sandbox/stack.js';
import { JSON_OPTION, type OutputOptions, print, say } from './output.js';

const CONFIG_OPTION = [
  '--config <file>',
  'The config file. Default: DRAYAGE_CONFIG, else drayage.config.yaml.',
] as const;

async function worker(options: { config?: string; taskQueue?: string }): Promise<void> {
  (await import('../worker/heap.js')).tuneHeapForStart();
  const { runWorker } = await import('../worker.js');
  await runWorker(options);
}

async function dev(options: StackOptions & OutputOptions & { config?: string }): Promise<void> {
  const { Runtime } = await import('@temporalio/worker');
  const { WorkerLogger } = await import('../worker/telemetry.js');
  const { startSandbox } = await import('../sandbox/index.js');
  Runtime.install({ logger: new WorkerLogger('WARN'), shutdownSignals: [] });
  const sandbox = await startSandbox({ ...options, ui: true });
  // A profile would win over the dummy keys.
  const exports = Object.entries(sandbox.env).map(([name, value]) => `export ${name}=${value}`);
  say(`Temporal, a local AWS and a worker are running. The UI is at ${sandbox.temporal.uiUrl}`);
  say('Paste this into another terminal to use them. Ctrl-C stops them, and forgets their data.\n');
  await print(sandbox.env, options, ['unset AWS_PROFILE AWS_SESSION_TOKEN', ...exports].join('\n'));
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await sandbox.stop();
}

export function addServeCommands(program: Command): void {
  program
    .command('worker')
    .description('Run a worker until SIGINT or SIGTERM.')
    .option(...CONFIG_OPTION)
    .option('--task-queue <name>', 'Default: DRAYAGE_TASK_QUEUE, else drayage.')
    .action(worker);
  program
    .command('dev')
    .description('Run Temporal with its UI, a local AWS and a worker, and print the settings to use them.')
    .option(...CONFIG_OPTION)
    .option('--temporal-port <port>', 'Default: a free one.', Number)
    .option('--ui-port <port>', 'Default: a free one.', Number)
    .option('--aws-port <port>', 'Default: a free one.', Number)
    .option(...JSON_OPTION)
    .action(dev);
}
