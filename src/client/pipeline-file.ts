import { dirname, isAbsolute, join, posix, resolve } from 'node:path';
import { readTextFile } from '../connections/config.js';
import { formatLocation, LOCATION_PATTERN, parseLocation } from '../operations/location.js';
import type { Pipeline } from '../operations/pipeline-definition.js';
import { aheadOfRun, type Surroundings, toPipeline } from '../pipelines/check.js';
import { pipelineFromYaml } from '../pipelines/from-yaml.js';
import { isValues } from '../pipelines/json.js';
import { type Finder, type Found, inlinePipelines } from '../pipelines/nesting.js';
import { packDefinition } from '../pipelines/packing.js';
import { withScriptTexts } from './glue-scripts.js';

export const isUrl = (file: string): boolean => LOCATION_PATTERN.test(file);

/** A file that another names: relative to that one, on disk or in a bucket. */
export function besideFile(file: string, from: string): string {
  if (isUrl(file) || isAbsolute(file)) return file;
  if (!isUrl(from)) return join(dirname(from), file);
  const location = parseLocation(from);
  return formatLocation({ ...location, key: posix.join(posix.dirname(location.key), file) });
}

/** A pipeline that is given params by whoever starts it need not have them all itself. */
function whenStarted(pipeline: Pipeline, taskTypes?: Surroundings['taskTypes']): Surroundings {
  return aheadOfRun({ ...pipeline, schedule: undefined }, taskTypes);
}

async function readOne(file: string, surroundings: (pipeline: Pipeline) => Surroundings): Promise<Found> {
  const pipeline = pipelineFromYaml(await readTextFile(file), file, surroundings);
  return { pipeline: await withScriptTexts(pipeline, file), key: resolve(file) };
}

function localFinder(taskTypes?: Surroundings['taskTypes']): Finder {
  return async (field, file, from) => {
    if (field !== 'file' || isUrl(file)) return undefined;
    return readOne(besideFile(file, from), (pipeline) => whenStarted(pipeline, taskTypes));
  };
}

/** Reads and checks a pipeline file as its schedule would run it, with the files that its tasks name written in. */
export async function readPipelineFile(file: string, taskTypes?: Surroundings['taskTypes']): Promise<Pipeline> {
  return inlinePipelines(await readOne(file, (pipeline) => aheadOfRun(pipeline, taskTypes)), localFinder(taskTypes));
}

/** The input of `runPipeline`, with local files read and a large definition packed. The worker checks it again. */
export async function withDefinition(input: unknown): Promise<unknown> {
  if (!isValues(input)) return input;
  const { file, definition, ...rest } = input;
  const send = async (found: Found): Promise<unknown> => {
    return { ...rest, definition: packDefinition(await inlinePipelines(found, localFinder())) };
  };
  if (typeof file === 'string' && file && !isUrl(file) && definition === undefined)
    return send(await readOne(file, whenStarted));
  if (file !== undefined || !isValues(definition) || 'packed' in definition) return input;
  return send({ pipeline: toPipeline(definition), key: resolve('definition') });
}
