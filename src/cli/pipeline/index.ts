import type { Command } from 'commander';
import { JSON_OPTION, print } from '../output.js';

const ENVIRONMENT = ['--env, --environment <name>', 'An environment of the config.'] as const;
const CONFIG = ['--config <file>', 'The config file. Default: DRAYAGE_CONFIG, else drayage.config.yaml.'] as const;
const DYNAMODB = ['--dynamodb', 'Read the three DynamoDB tables.'] as const;
const DRY_RUN = ['--dry-run', 'Say what would happen, and change nothing.'] as const;
const TASK_TYPES = [
  '--task-types <names>',
  'The registered task types, with commas between. Default: ask a worker.',
] as const;

type Actions = typeof import('./actions.js');

function action(name: keyof Actions): (...args: unknown[]) => Promise<void> {
  return async (...args) => ((await import('./actions.js'))[name] as (...given: unknown[]) => Promise<void>)(...args);
}

export function addPipelineCommands(program: Command): void {
  const pipeline = program
    .command('pipeline')
    .description('Check, schedule and operate pipelines. `dray run runPipeline` runs one.');
  const command = (name: string, description: string): Command => {
    return pipeline
      .command(name)
      .description(description)
      .option(...JSON_OPTION);
  };
  const withSources = (name: string, description: string): Command => {
    return command(`${name} [files...]`, description)
      .option(...DYNAMODB)
      .option(...TASK_TYPES)
      .option(...CONFIG);
  };
  withSources('check', 'Check pipeline files, folders of them, or the tables. It runs nothing.').action(
    action('check'),
  );
  withSources('sync', 'Create, update, pause and remove Temporal Schedules to match.')
    .option(...ENVIRONMENT)
    .option('--source <name>', "Name the source, of which the files are then the whole. Default: each file's folder.")
    .option('--prune', "Also remove the pipelines of the files' folders that are not given.")
    .option('--take-over', 'Replace schedules of the same names that another source made.')
    .option(...DRY_RUN)
    .action(action('sync'));
  command('init-tables', 'Create the three DynamoDB tables, where they are missing.')
    .option(...CONFIG)
    .action(action('initTables'));
  command('list', 'List synced pipelines, with their next fires and last outcomes.')
    .option(...ENVIRONMENT)
    .action(action('list'));
  command('graph [file-or-name]', "Draw a pipeline's tasks, or a run's with their states.")
    .option('--run <id>', 'Draw this run.')
    .option('--mermaid', 'Print Mermaid.')
    .option(...ENVIRONMENT)
    .action(action('graph'));
  command('backfill <name>', 'Run a synced pipeline for its past fires.')
    .requiredOption('--from <date>', "An ISO date or time, in the schedule's time zone.")
    .requiredOption('--to <date>', 'The last one. A date counts whole.')
    .option('--parallel', 'Start all runs at once. Default: one at a time, in order.')
    .option(...ENVIRONMENT)
    .option(...DRY_RUN)
    .action(action('backfill'));
  command('retry <id>', 'Run the tasks that a run left failed or undone, reusing its results.')
    .option('--file <file>', 'Use this mended definition.')
    .option('--name <name>', 'Use the definition that is now synced under this name.')
    .option('--force', 'Also run a task whose last try may have taken effect.')
    .option('--detach', 'Print the run id and do not wait.')
    .action(action('retry'));
  command('results <id>', "Print every task's result in full, however large.").action(action('results'));
  command('schema', 'Print the JSON Schema of a pipeline file.').action(async () => {
    await print((await import('../../pipelines/json-schema.js')).pipelineJsonSchema(), { json: true });
  });
}
