import { readdir, realpath, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { readDataFile } from '../connections/config.js';
import { DrayageError } from '../operations/errors.js';
import type { Surroundings } from '../pipelines/check.js';
import { valueAt } from '../pipelines/json.js';
import { invalidPipeline } from '../pipelines/problems.js';
import { compileTables } from '../pipelines/tables/compile.js';
import type { TableItems } from '../pipelines/tables/items.js';
import { readPipelineFile } from './pipeline-file.js';
import type { PipelineSource } from './pipeline-sync.js';

export interface FileSourceOptions {
  /** Names the source, which the given files are then the whole of. Default: each file's folder. */
  source?: string | undefined;
  /** Also remove the pipelines of those folders that were not given. */
  prune?: boolean | undefined;
  taskTypes?: Surroundings['taskTypes'];
}

async function filesIn(folder: string): Promise<string[]> {
  const names = (await readdir(folder)).filter((name) => /^(?!\.|drayage\.config\.).*\.ya?ml$/i.test(name));
  return names.sort().map((name) => join(folder, name));
}

/** Whether any file of a folder has a pipeline of some name. One that cannot be read might have any. */
async function definedIn(folder: string, except: Set<string>): Promise<(name: string) => boolean> {
  const names = new Set<unknown>();
  for (const name of await readdir(folder)) {
    if (!/\.(ya?ml|json)$/i.test(name) || except.has(resolve(folder, name))) continue;
    const content = await readDataFile(join(folder, name)).catch(() => undefined);
    if (content === undefined) return () => true;
    names.add(valueAt(content, ['name']));
  }
  return (name) => names.has(name);
}

/** Reads pipeline files and folders of them. If any has a problem, it refuses all, and names every problem. */
export async function fileSources(paths: string[], options: FileSourceOptions = {}): Promise<PipelineSource[]> {
  const sources = new Map<string, PipelineSource>();
  const origins = new Map<string, string>();
  const seen = new Set<string>();
  const problems: string[] = [];
  for (const path of paths) {
    const found = await stat(path).catch(() => undefined);
    if (!found) throw new DrayageError('InvalidInput', `There is no file or folder ${path}.`);
    const name = options.source ?? (await realpath(found.isDirectory() ? path : dirname(path)));
    const source = sources.get(name) ?? { name, entries: [] };
    sources.set(name, source);
    for (const file of found.isDirectory() ? await filesIn(path) : [path]) {
      if (seen.has(resolve(file))) continue;
      seen.add(resolve(file));
      try {
        const pipeline = await readPipelineFile(file, options.taskTypes);
        const twin = origins.get(pipeline.name);
        if (twin) throw invalidPipeline(`${pipeline.origin}: name: ${twin} is also called "${pipeline.name}"`);
        origins.set(pipeline.name, pipeline.origin ?? file);
        source.entries.push({ name: pipeline.name, pipeline });
      } catch (error) {
        if (!(error instanceof DrayageError)) throw error;
        problems.push(error.message);
      }
    }
  }
  if (problems.length > 0) throw invalidPipeline(problems.join('\n'));
  if (options.source === undefined && !options.prune) {
    for (const source of sources.values()) source.keeps = await definedIn(source.name, seen);
  }
  return [...sources.values()];
}

export function tableSource(items: TableItems, taskTypes?: Surroundings['taskTypes']): PipelineSource {
  return { name: `DynamoDB table ${items.settings.scheduler}`, entries: compileTables(items, taskTypes) };
}
