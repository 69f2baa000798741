// A Glue script on the caller's disk travels in the run's input, as no worker can read it.
import { dirname, resolve } from 'node:path';
import { readTextFile } from '../connections/config.js';
import type { Pipeline } from '../operations/pipeline-definition.js';
import { isValues } from '../pipelines/json.js';

function localScriptOf(input: unknown): string | undefined {
  if (!isValues(input) || typeof input.script !== 'string' || input.scriptText !== undefined) return undefined;
  return /^$|^\w+:\/\/|\{[{%]/.test(input.script) ? undefined : input.script;
}

/** The input of `runGlueJob`, with a local script read. */
export async function withScriptText(input: unknown): Promise<unknown> {
  const path = localScriptOf(input);
  return path ? { ...(input as object), script: undefined, scriptText: await readTextFile(path) } : input;
}

/** A pipeline with the scripts that lie beside its file read. Braces in them are code, and not templates. */
export async function withScriptTexts(pipeline: Pipeline, file: string): Promise<Pipeline> {
  const tasks = { ...pipeline.tasks };
  for (const [name, task] of Object.entries(tasks)) {
    const path = task.run === 'runGlueJob' && localScriptOf(task.with);
    if (!path) continue;
    const { script: _, ...rest } = task.with ?? {};
    const text = await readTextFile(resolve(dirname(file), path));
    tasks[name] = { ...task, with: { ...rest, scriptText: text.replace(/\{[{%]/g, "{{ '$&' }}") } };
  }
  return { ...pipeline, tasks };
}
