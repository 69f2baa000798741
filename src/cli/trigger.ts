import type { Command } from 'commander';
import { DrayageError } from '../operations/errors.js';
import { JSON_OPTION, type OutputOptions } from './output.js';

async function setUp(file: string, { json, connection }: OutputOptions & { connection?: string }): Promise<void> {
  const { trigger } = await (await import('../client/pipeline-file.js')).readPipelineFile(file);
  if (!trigger?.queue) throw new DrayageError('InvalidInput', `${file} has no trigger with a \`queue\` to set up.`);
  const { folder, queue, suffix = /(?<=\*)\.[\w.]+$/.exec(trigger.match?.replace(/^!.*/, '') ?? '')?.[0] } = trigger;
  const input = JSON.stringify({ folder, suffix, queue, connection: connection ?? trigger.connection });
  await (
    await import('./run-operation.js')
  ).runOperation(['setUpTriggerQueue', '--input', input, ...(json ? ['--json'] : [])]);
}

export function addTriggerCommands(program: Command): void {
  program
    .command('trigger')
    .description("Prepare AWS for a pipeline's trigger.")
    .command('setup <file>')
    .description("Make the trigger's queue, its policy and the bucket's notification. Other notifications stay.")
    .option('--connection <name>', "The AWS connection. Default: the trigger's.")
    .option(...JSON_OPTION)
    .action(setUp);
}
