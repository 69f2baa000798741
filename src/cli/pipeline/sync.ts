import { type SyncChange, type SyncOptions, syncSource } from '../../client/pipeline-sync.js';
import { loadConfig } from '../../connections/config.js';
import { findEnvironment } from '../../connections/environments.js';
import { DrayageError } from '../../operations/errors.js';
import { invalidPipeline } from '../../pipelines/problems.js';
import { type OutputOptions, print, say, table } from '../output.js';
import { withSession } from '../session.js';
import { readSources, type SourceOptions } from './sources.js';

export async function check(files: string[], options: SourceOptions & OutputOptions): Promise<void> {
  const entries = (await readSources(files, options)).flatMap((source) => source.entries);
  const problems = entries.flatMap((entry) =>
    'problem' in entry ? [{ ...entry, text: `Schedule ${entry.name}: ${entry.problem}` }] : [],
  );
  for (const { disabled, text } of problems) if (disabled) say(`${text} (It is disabled.)`);
  const inUse = problems.filter(({ disabled }) => !disabled);
  if (inUse.length > 0) throw invalidPipeline(inUse.map(({ text }) => text).join('\n'));
  const valid = entries.flatMap((entry) =>
    'pipeline' in entry ? { name: entry.name, tasks: Object.keys(entry.pipeline.tasks).length } : [],
  );
  const lines = valid.map(({ name, tasks }) => `${name}: valid, ${tasks} ${tasks === 1 ? 'task' : 'tasks'}`);
  await print(valid, options, lines.join('\n') || 'There are no pipelines.');
}

export async function sync(
  files: string[],
  options: SourceOptions & SyncOptions & OutputOptions & { environment?: string },
): Promise<void> {
  if (options.environment !== undefined) {
    // The workers' config decides, but one that is at hand and has environments can catch a slip.
    const config = await loadConfig(options.config);
    if (Object.keys(config.environments).length > 0) findEnvironment(config, options.environment);
    if (options.dynamodb && config.pipelineTables && options.environment === config.environment) {
      const why = `Workers sync the tables for "${config.environment}" by themselves, so every schedule would fire twice.`;
      throw new DrayageError('InvalidInput', `${why} Leave out --env.`);
    }
  }
  const sources = await readSources(files, options);
  const changes: SyncChange[] = [];
  await withSession(async ({ drayage }) => {
    for (const source of sources)
      changes.push(...(await syncSource(drayage.pipelines.target(options), source, options)));
  });
  const rows = changes
    .filter(({ change, problem }) => change !== 'unchanged' || problem)
    .map(({ name, change, paused, problem }) => [name, change, problem ? 'not running' : paused ? 'paused' : '']);
  const unchanged = `${changes.filter(({ change }) => change === 'unchanged').length} unchanged.`;
  await print(
    changes,
    options,
    [table(rows), unchanged, options.dryRun && 'Dry run: nothing was changed.'].filter(Boolean).join('\n'),
  );
  for (const { name, problem } of changes) {
    if (!problem) continue;
    say(`${name}: ${problem}`);
    process.exitCode = 1;
  }
}
