#!/usr/bin/env node
import { createRequire, enableCompileCache } from 'node:module';
import { Command, CommanderError } from 'commander';
import { addInspectCommands } from './inspect.js';
import { reportError } from './output.js';
import { addPipelineCommands } from './pipeline/index.js';
import { addRunCommand } from './run.js';
import { addServeCommands } from './serve.js';
import { addTriggerCommands } from './trigger.js';

// Most of a short command's time goes on compiling Temporal's client.
enableCompileCache();

const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };

// Commands import what they need when they run, so that `--help` loads next to nothing.
const program = new Command('dray')
  .description('Durable data transfers on Temporal.')
  .version(version)
  .enablePositionalOptions()
  .exitOverride();
addRunCommand(program);
addServeCommands(program);
addInspectCommands(program);
addPipelineCommands(program);
addTriggerCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError && error.exitCode === 0)) reportError(error, process.argv.includes('--json'));
}
