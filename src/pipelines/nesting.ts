import { DrayageError } from '../operations/errors.js';
import type { Pipeline, Task } from '../operations/pipeline-definition.js';
import { toPipeline } from './check.js';
import { invalidPipeline } from './problems.js';
import { PIPELINE_TASK } from './run-state.js';
import { isTemplate } from './templates.js';

export const MAX_DEPTH = 10;

/** A pipeline, and what tells it from all others, such as its full path. */
export interface Found {
  pipeline: Pipeline;
  key: string;
}

/** Finds what a task refers to, or leaves it for someone who can. `from` is the key of the task's own pipeline. */
export type Finder = (field: 'file' | 'name' | 'job', value: string, from: string) => Promise<Found | undefined>;

async function inlineTask(task: Task, find: Finder, trail: string[]): Promise<Task> {
  const { file, name, job, definition, ...rest } = task.with ?? {};
  const sources = Object.entries({ file, name, job, definition }).filter(([, value]) => value !== undefined);
  const [[field, value] = [], another] = sources;
  if (!field || another) return task;
  if (field === 'definition') {
    return { ...task, with: { ...rest, definition: await inlineTasks(toPipeline(value), find, trail) } };
  }
  if (typeof value !== 'string' && typeof value !== 'number') return task;
  if (isTemplate(String(value))) {
    if (field !== 'file') return task;
    throw invalidPipeline('`file` is read before the run starts, so it cannot be a template.');
  }
  const found = await find(field as Parameters<Finder>[0], String(value), trail.at(-1) ?? '');
  return found ? { ...task, with: { ...rest, definition: await inlinePipelines(found, find, trail) } } : task;
}

async function inlineTasks(pipeline: Pipeline, find: Finder, trail: string[]): Promise<Pipeline> {
  const tasks = { ...pipeline.tasks };
  for (const [name, task] of Object.entries(tasks)) {
    if (task.run !== PIPELINE_TASK) continue;
    tasks[name] = await inlineTask(task, find, trail).catch((error: unknown) => {
      if (!(error instanceof DrayageError)) throw error;
      throw invalidPipeline(`${task.origin ?? pipeline.name}: tasks.${name}: ${error.message}`);
    });
  }
  return { ...pipeline, tasks };
}

/** Writes the pipelines that tasks refer to into those tasks, so that a run is checked whole and keeps them all. */
export function inlinePipelines({ pipeline, key }: Found, find: Finder, trail: string[] = []): Promise<Pipeline> {
  if (trail.includes(key)) throw invalidPipeline(`a cycle: ${[...trail, key].join(' runs ')}`);
  if (trail.length >= MAX_DEPTH) throw invalidPipeline(`pipelines are nested more than ${MAX_DEPTH} deep`);
  return inlineTasks(pipeline, find, [...trail, key]);
}

/** A pipeline and all that are written into it. */
export function withInner(pipeline: Pipeline): Pipeline[] {
  const inner = Object.values(pipeline.tasks).flatMap((task) => {
    return task.run === PIPELINE_TASK && task.with?.definition ? withInner(task.with.definition as Pipeline) : [];
  });
  return [pipeline, ...inner];
}
