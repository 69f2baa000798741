import type { z } from 'zod';
import type { Pipeline, Task } from '../operations/pipeline-definition.js';
import { didYouMean, type Problem, tryParse } from '../operations/validate.js';
import { mapStrings, valueAt, type Values } from './json.js';
import { problemsOf, under } from './problems.js';
import { baseScope, type RunFacts, taskScope } from './scope.js';
import { isSqlField, readsData } from './sql-guard.js';
import { ownInput } from './task-input.js';
import { isTemplate, type Read, readsOf, renderText } from './templates.js';

/** What a check knows of the run to come. Templates that read only known names are rendered and checked in full. */
export interface Foresight {
  facts: RunFacts;
  /** The names, such as `params` or `vars`, for which `facts` has only a stand-in. */
  unknown: string[];
}

export interface TaskPlace extends Foresight {
  pipeline: Pipeline;
  task: Task;
  /** Whether the named task runs before this one. */
  follows(other: string): boolean;
}

const LATER_NAMES = ['tasks', 'item', 'index'];

function judgeRead(read: Read, field: PropertyKey | undefined, names: string[], place: TaskPlace): string | undefined {
  const [root, member] = read;
  const { task, pipeline, facts } = place;
  if (!names.includes(root))
    return `there is no "${root}".${didYouMean(root, names)} Here there are: ${names.join(', ')}`;
  if (root === 'tasks') {
    if (member === undefined) return 'name the task, as in tasks.load.result';
    const known = Object.keys(pipeline.tasks);
    if (!Object.hasOwn(pipeline.tasks, member)) return `there is no task "${member}".${didYouMean(member, known)}`;
    if (!place.follows(member))
      return `it reads task "${member}", so that must be in its \`after\`, or before one that is`;
  }
  if (isSqlField(field, valueAt(task.with, [field ?? ''])) && readsData(read, task, facts)) {
    const why =
      root === 'params' ? 'holds a quote, a comment or data from a result' : 'comes from an event or a result';
    return `${read.filter(Boolean).join('.')} ${why}, and so cannot be part of SQL text. Write :name there, and give the value under \`parameters\``;
  }
  return undefined;
}

/** Checks the templates in a value, and renders those that it can. The others stay, and their paths are `open`. */
function preview(
  value: unknown,
  scope: Values,
  names: string[],
  place: TaskPlace,
): { value: unknown; open: PropertyKey[][]; problems: Problem[] } {
  const problems: Problem[] = [];
  const open: PropertyKey[][] = [];
  const later = [...LATER_NAMES, ...place.unknown];
  const previewed = mapStrings(value, (text, path) => {
    if (!isTemplate(text)) return text;
    let rendered: { value: unknown } | undefined;
    const thrown = problemsOf(path, () => {
      const reads = readsOf(text);
      const faults = new Set(reads.flatMap((read) => judgeRead(read, path[0], names, place) ?? []));
      problems.push(...[...faults].map((message) => ({ path, message })));
      if (faults.size === 0 && !reads.some(([root]) => later.includes(root)))
        rendered = { value: renderText(text, scope) };
    });
    problems.push(...thrown);
    if (!rendered) open.push(path);
    return rendered ? rendered.value : text;
  });
  return { value: previewed, open, problems };
}

/** Of a schema's complaints, those that hold whatever the templates at the `open` paths will give. */
function certainProblems(schema: z.ZodType, input: unknown, open: PropertyKey[][]): Problem[] {
  const parsed = tryParse(schema, input);
  return ('problems' in parsed ? parsed.problems : []).filter((problem) => {
    const { path, code } = problem as z.core.$ZodIssue;
    if (code === 'unrecognized_keys') return true;
    // A rule across fields may have been misled by any of them.
    if (code === 'custom') return open.length === 0;
    return !open.some((other) => path.every((step, at) => at >= other.length || other[at] === step));
  });
}

export function checkParamDefaults(pipeline: Pipeline, foresight: Foresight): Problem[] {
  const base = baseScope(pipeline, foresight.facts);
  const place = { ...foresight, pipeline, task: { run: '' }, follows: (): boolean => false };
  return under(['params'], preview(pipeline.params, base, Object.keys(base), place).problems);
}

/** Checks a task's templates and, given its schema, its input. Returns as much of the input as can be known. */
export function checkTaskInput(
  place: TaskPlace,
  schema: z.ZodType | undefined,
): { input: Values; open: PropertyKey[][]; problems: Problem[] } {
  const { pipeline, task, facts } = place;
  const base = baseScope(pipeline, facts);
  const params = preview({ ...pipeline.params, ...task.params }, base, Object.keys(base), place);
  if (params.problems.length > 0) return { input: {}, open: [[]], problems: under(['params'], params.problems) };

  // A default that cannot be rendered yet leaves every param in doubt.
  const seen = params.open.length > 0 ? { ...place, unknown: [...place.unknown, 'params'] } : place;
  const scope = params.open.length > 0 ? base : taskScope(pipeline, task, facts);
  const names = [...Object.keys(base), 'params', 'event', 'tasks'];
  const list = preview(task.forEach, scope, names, seen);
  const own = preview(ownInput(task), scope, task.forEach === undefined ? names : [...names, 'item', 'index'], seen);
  const input = { ...task.with, ...(own.value as Values) };
  const noList = list.value !== undefined && list.open.length === 0 && !Array.isArray(list.value);
  const problems = [
    ...under(
      ['forEach'],
      noList ? [{ path: [], message: 'expected a list, or a template that gives one' }] : list.problems,
    ),
    ...under(['with'], [...own.problems, ...(schema ? certainProblems(schema, input, own.open) : [])]),
  ];
  return { input, open: own.open, problems };
}
