import { Command } from 'commander';
import { prepareInput } from '../client/prepare-input.js';
import { catalogue, checkInput, findOperation, type OperationName } from '../operations/catalogue.js';
import { DrayageError } from '../operations/errors.js';
import { fieldFlags, readInput } from './flags.js';
import { JSON_OPTION, type OutputOptions, print, table } from './output.js';
import { startAndFollow } from './start.js';

interface RunOptions extends OutputOptions, Record<string, unknown> {
  id?: string;
  detach?: boolean;
  dryRun?: boolean;
}

const USAGE = '[--input JSON|FILE] [--FIELD VALUE]... [--id ID] [--detach] [--dry-run] [--json]';

function listOperations(): string {
  const rows = Object.entries(catalogue).map(([name, { summary }]) => [`  ${name}`, summary]);
  return `Usage: dray run OPERATION ${USAGE}\n\n${table(rows)}\n\n\`dray run OPERATION --help\` lists its fields.`;
}

/** `dray run`. Only the chosen operation's flags are built, as each takes a pass over its schema. */
export async function runOperation([name, ...args]: string[]): Promise<void> {
  if (name === '--help' || name === '-h') return print(undefined, {}, listOperations());
  if (!name || name.startsWith('-')) throw new DrayageError('InvalidInput', `Name an operation.\n${listOperations()}`);
  const operation = findOperation(name);
  const command = new Command(`dray run ${name}`).usage(USAGE).description(operation.summary).exitOverride();
  for (const flag of fieldFlags(operation)) command.addOption(flag);
  const options = command
    .option('--input <json|file>', 'The input as JSON, or a JSON or YAML file. Flags override its fields.')
    .option('--id <id>', 'The run id. Repeated with equal input, it joins the run or returns its result.')
    .option('--detach', 'Print the run id and do not wait.')
    .option('--dry-run', 'Make the checks, print the plan and change nothing.')
    .option(...JSON_OPTION)
    .parse(args, { from: 'user' })
    .opts<RunOptions>();
  const input = await prepareInput(name, await readInput(operation, options));
  // Before any server is started or waited for.
  checkInput(name as OperationName, input);
  await startAndFollow(options, async ({ drayage, findInterrupted }) => {
    const [operationName, given] = [name as OperationName, input as never];
    if (options.dryRun) return drayage.startDryRun(operationName, given);
    return drayage.start(operationName, given, { id: options.id ?? (await findInterrupted?.(operationName, given)) });
  });
}
