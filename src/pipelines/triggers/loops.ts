// Finds the outputs of a pipeline that would fire its own trigger, by trying the keys that they could have.
import { ignoringFailure } from '../../operations/errors.js';
import { isFolder, type Location, LOCATION_PATTERN, parseLocation } from '../../operations/location.js';
import type { Pipeline, Task } from '../../operations/pipeline-definition.js';
import type { Trigger } from '../../operations/trigger.js';
import type { Problem } from '../../operations/validate.js';
import { isValues, valueAt, type Values } from '../json.js';
import { renderText } from '../templates.js';
import { type ObjectFilter, objectFilter } from './filter.js';
import { eventOf } from './run-event.js';

const OUTPUT_FIELD = /^(destination|rejects|staging|manifest|outputLocation|logs|scriptFolder)$/;
const OUTPUT_ARGUMENT = /target|output|dest|TempDir/i;
const TEMPLATE = /\{\{.*?\}\}|\{%.*?%\}/gs;

type Output = [path: string[], url: unknown];

/** A key that the trigger takes, relative to its folder. */
function sampleKey({ suffix = '', match = '!' }: Trigger): string {
  const name = (match.startsWith('!') ? '*' : match)
    .replace(/\{([^{},]*),[^{}]*\}|\[([^!^\]])[^\]]*\]/g, '$1$2')
    .replace(/\*\*\/|\[[^\]]*\]|\*+|\?/g, (wild) => (wild === '**/' ? '' : 'x'));
  return name.endsWith(suffix) ? name : name + suffix;
}

function outputsOf(input: Values): Output[] {
  const fields = Object.entries(input).filter(([name]) => OUTPUT_FIELD.test(name));
  const given = Object.entries(isValues(input.arguments) ? input.arguments : {});
  return [
    ...fields.map(([name, url]): Output => [[name], url]),
    ...given.filter(([name]) => OUTPUT_ARGUMENT.test(name)).map(([name, url]): Output => [['arguments', name], url]),
  ];
}

/** Where an output goes for a typical event. Undefined if even its bucket is not yet known. */
function sampleLocation(url: unknown, trigger: Trigger): Location | undefined {
  if (typeof url !== 'string') return undefined;
  const { bucket, key } = parseLocation(trigger.folder);
  const event = eventOf([{ bucket, key: key + sampleKey(trigger) }], { size: 1 });
  const rendered = url.replace(TEMPLATE, (template) => {
    try {
      return String(renderText(template, { event, item: event, index: 0 }));
    } catch (error) {
      return ignoringFailure('TemplateError')(error) ?? 'x';
    }
  });
  return LOCATION_PATTERN.test(rendered) && rendered.startsWith('s3:') ? parseLocation(rendered) : undefined;
}

/** The end of the names that `mapFiles` writes. Unknown if its config is in a file. */
function mappedExtension({ config }: Values): string | undefined {
  if (!isValues(config)) return undefined;
  const { target_format: format = 'parquet' } = config as Record<string, string>;
  if (format.endsWith('parquet')) return '.parquet';
  const compression = valueAt(config, ['target_options', 'compression']);
  return `.${format}${compression === 'gzip' ? '.gz' : compression === 'zstd' ? '.zst' : ''}`;
}

/** A mapping whose format only the run will know, into a folder of its own: the trigger passes over that folder. */
function passedOver({ run, with: input = {} }: Task, trigger: Trigger): Location | undefined {
  const { destination } = input;
  if (run !== 'mapFiles' || isValues(input.config) || typeof destination !== 'string') return undefined;
  if (!(trigger.suffix ?? trigger.match) || !LOCATION_PATTERN.test(destination)) return undefined;
  const folder = parseLocation(destination.replace(/[^/]*\{[{%].*/s, ''));
  const watched = parseLocation(trigger.folder);
  return folder.bucket === watched.bucket && folder.key.length > watched.key.length ? folder : undefined;
}

/** The objects that start a pipeline. */
export function pipelineFilter(trigger: Trigger, { tasks }: Pick<Pipeline, 'tasks'>): ObjectFilter {
  const takes = objectFilter(trigger);
  const own = Object.values(tasks).flatMap((task) => passedOver(task, trigger) ?? []);
  return (object) => takes(object) && !own.some(({ key }) => object.key.startsWith(key));
}

function namesWritten(task: Task, input: Values, [field]: string[], trigger: Trigger): string[] {
  const extension = task.run === 'mapFiles' && field === 'destination' ? mappedExtension(input) : undefined;
  if (extension) return [`part-0${extension}`, `x=x/part-0${extension}`];
  const steps = sampleKey(trigger).split('/');
  return steps.map((_, from) => steps.slice(from).join('/'));
}

/** `input` is the task's, rendered as far as it can be. `triggered` may be a pipeline that runs the task's own. */
export function loopProblems(triggered: Pipeline | undefined, task: Task, input: Values): Problem[] {
  const trigger = triggered?.trigger;
  const outputs = trigger ? outputsOf(input) : [];
  if (!trigger || outputs.length === 0) return [];
  const takes = pipelineFilter(trigger, triggered);
  return outputs.flatMap(([path, url]) => {
    const output = sampleLocation(url, trigger);
    if (!output) return [];
    const names = namesWritten(task, input, path, trigger);
    const isPrefix = path[0] === 'arguments' || task.run === 'copyPrefix';
    const inside = names.map((name) => `${output.key}${isFolder(output) ? '' : '/'}${name}`);
    const keys = isFolder(output) ? inside : [output.key, ...(isPrefix ? inside : [])];
    if (!keys.some((key) => takes({ bucket: output.bucket, key }))) return [];
    const advice = "Write elsewhere, or narrow the trigger's `folder`, `suffix` or `match`";
    return {
      path,
      message: `what it writes there would fire the trigger on ${trigger.folder}, without end. ${advice}`,
    };
  });
}
