import type { Command } from 'commander';

export function addRunCommand(program: Command): void {
  program
    .command('run')
    .description('Run an operation and wait for its result. `dray run --help` lists them.')
    .argument('[operation]')
    .argument('[options...]')
    .helpOption(false)
    .allowUnknownOption()
    .passThroughOptions()
    .action(async (_name, _options, _parsed, command: Command) => {
      await (await import('./run-operation.js')).runOperation(command.args);
    });
}
