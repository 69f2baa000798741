import { type Command, InvalidArgumentError } from 'commander';
import type { Run } from '../client.js';
import { DrayageError } from '../operations/errors.js';
import { JSON_OPTION, type OutputOptions, print, say, table } from './output.js';

function positiveNumber(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number above zero.');
}

async function withRun(id: string, work: (run: Run<unknown>, url?: string) => Promise<void>): Promise<void> {
  const { uiLink, withSession } = await import('./session.js');
  await withSession((session) => work(session.drayage.getRun(id), uiLink(session, id)));
}

async function list(options: OutputOptions & { limit: number; running?: boolean }): Promise<void> {
  const { withSession } = await import('./session.js');
  const runs = await withSession(({ drayage }) => drayage.list(options));
  const rows = runs.map((run) => [
    run.id,
    run.state,
    `${run.startedAt.toISOString().slice(0, 19)}Z`,
    run.label ?? run.operation,
  ]);
  await print(runs, options, runs.length > 0 ? table([['ID', 'STATE', 'STARTED', 'WHAT'], ...rows]) : 'No runs.');
}

async function outcomeOf(
  run: Run<unknown>,
): Promise<{ result: unknown } | { error: { type: string; message: string } }> {
  try {
    return { result: await run.result() };
  } catch (error) {
    if (!(error instanceof DrayageError)) throw error;
    return { error: { type: error.type, message: error.message } };
  }
}

function status(id: string, options: OutputOptions): Promise<void> {
  return withRun(id, async (run, url) => {
    const known = await run.status();
    await print({ ...known, ...(known.state !== 'running' && (await outcomeOf(run))), url }, options);
  });
}

function watch(id: string, options: OutputOptions): Promise<void> {
  return withRun(id, async (run, url) => {
    const { follow } = await import('./follow.js');
    if (url) say(url);
    await print(await follow(run), options);
  });
}

function cancel(id: string, options: OutputOptions & { detach?: boolean }): Promise<void> {
  return withRun(id, async (run) => {
    const { follow } = await import('./follow.js');
    if ((await run.status()).state === 'running') await run.cancel();
    if (!options.detach) await follow(run).catch((error: Error) => say(error.message));
    await print({ id, state: (await run.status()).state }, options);
  });
}

function rate(id: string, maxWriteUnitsPerSecond: number, options: OutputOptions): Promise<void> {
  return withRun(id, async (run) => {
    await run.setMaxWriteUnitsPerSecond(maxWriteUnitsPerSecond);
    await print({ id, maxWriteUnitsPerSecond }, options);
  });
}

async function sweep(options: OutputOptions & { remove?: boolean }): Promise<void> {
  const { withSession } = await import('./session.js');
  const found = await withSession(({ drayage }) => drayage.sweep(options));
  const rows = found.flatMap(({ run, what }) => what.map((thing) => [run, thing]));
  const next = options.remove ? 'Workers are removing these.' : 'To remove these, run `dray sweep --remove`.';
  await print(
    found,
    options,
    rows.length > 0 ? `${table([['RUN', 'MAY REMAIN'], ...rows])}\n${next}` : 'No leftovers.',
  );
}

async function permissions(operations: string[], options: { with: string[] }): Promise<void> {
  const { permissionsOf } = await import('../operations/permissions.js');
  const Statement = [{ Effect: 'Allow', Action: permissionsOf(operations, options.with), Resource: '*' }];
  await print(undefined, {}, JSON.stringify({ Version: '2012-10-17', Statement }, undefined, 2));
}

export function addInspectCommands(program: Command): void {
  const command = (name: string, description: string): Command => {
    return program
      .command(name)
      .description(description)
      .option(...JSON_OPTION);
  };
  command('list', 'List runs.')
    .option('--limit <count>', 'How many.', positiveNumber, 20)
    .option('--running', 'Only those that are open.')
    .action(list);
  command('status <id>', "Show a run's state, progress and outcome.").action(status);
  command('watch <id>', 'Follow a run to its end. Ctrl-C leaves it running.').action(watch);
  command('cancel <id>', 'Cancel a run, and wait until it has cleaned up.')
    .option('--detach', 'Do not wait.')
    .action(cancel);
  command('rate <id>', 'Change the write rate of a running load.')
    .argument('<units>', 'Write units a second.', positiveNumber)
    .action(rate);
  command('sweep', 'List what closed runs left behind because their janitor was terminated.')
    .option('--remove', 'Have workers remove it.')
    .action(sweep);
  command('permissions <operation...>', 'Print the IAM policy that a worker needs for these operations.')
    .option('--with <field...>', 'Input fields in use that need more, such as maxBadRows or kmsKeyId.', [])
    .action(permissions);
}
