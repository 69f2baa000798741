import type { z } from 'zod';
import { catalogue, isOperationName } from '../operations/catalogue.js';
import { type Alert, type Pipeline, pipelineSchema, type Task } from '../operations/pipeline-definition.js';
import { didYouMean, type Problem, tryParse } from '../operations/validate.js';
import { checkParamDefaults, checkTaskInput, type Foresight, type TaskPlace } from './check-input.js';
import { isValues, valueAt, type Values } from './json.js';
import { parentsOf, precedence, sortTasks } from './order.js';
import { unpackDefinition } from './packing.js';
import { type PlacedProblem, problemsOf, refuse, under } from './problems.js';
import { PIPELINE_TASK } from './run-state.js';
import { checkSchedule } from './schedule.js';
import { dataParamsOf } from './sql-guard.js';
import { loopProblems } from './triggers/loops.js';

const MAX_TASKS = 10_000;
const SAMPLE_TIME = '2024-01-01T00:00:00Z';

/** What the checker is told of the deployment. What it is not told, it leaves to the worker that starts the run. */
export interface Surroundings extends Foresight {
  /** The registered task types, with their schemas if those are at hand. */
  taskTypes?: Map<string, z.ZodType | undefined> | undefined;
  alertChannels?: string[] | undefined;
  /** The outer pipeline that has a trigger, which no task of an inner one may fire. */
  triggered?: Pipeline | undefined;
  /** Has the last word on an operation's input, as far as that is known. */
  inspect?: ((task: Task, input: Values) => void) | undefined;
}

/** For a check ahead of any run. A pipeline that runs by itself is given no params, so then its own must do. */
export function aheadOfRun({ schedule }: Pipeline, taskTypes?: Surroundings['taskTypes']): Surroundings {
  const times = { time: SAMPLE_TIME, intervalStart: SAMPLE_TIME };
  const facts = { id: 'run', environment: 'environment', ...times, vars: {}, given: {}, dataParams: [] };
  return { facts, unknown: ['vars', 'event', 'run', ...(schedule ? [] : ['params'])], taskTypes };
}

/** Checks the form of a definition. */
export function parseDefinition(given: unknown): { value: Pipeline } | { problems: PlacedProblem[] } {
  const definition = isValues(given) ? unpackDefinition(given) : given;
  const tasks = valueAt(definition, ['tasks']);
  const names = isValues(tasks) ? Object.keys(tasks) : [];
  const refusal = (message: string): { problems: Problem[] } => ({ problems: [{ path: ['tasks'], message }] });
  if (names.length > MAX_TASKS) return refusal(`there are ${names.length} tasks, and the most is ${MAX_TASKS}`);
  // The schema would drop it without a word.
  if (names.includes('__proto__')) return refusal('a task cannot be called __proto__');
  const parsed = tryParse(pipelineSchema, definition);
  if ('value' in parsed) return parsed;
  const originOf = ({ path }: Problem): unknown => {
    return valueAt(definition, [...path.slice(0, 2), 'origin']) ?? valueAt(definition, ['origin']);
  };
  return { problems: parsed.problems.map((problem) => ({ ...problem, origin: originOf(problem) as string })) };
}

export function toPipeline(definition: unknown): Pipeline {
  const parsed = parseDefinition(definition);
  return 'value' in parsed ? parsed.value : refuse(parsed.problems);
}

function alertProblems(alerts: Alert[] | undefined, { alertChannels }: Surroundings): Problem[] {
  if (!alertChannels) return [];
  const known = ['log', ...alertChannels];
  return (alerts ?? []).flatMap(({ to }, at) =>
    to
      .filter((name) => !known.includes(name))
      .map((name) => ({
        path: ['alerts', at, 'to'],
        message: `the config's \`alertChannels\` has no "${name}".${didYouMean(name, known)}`,
      })),
  );
}

function orderProblems({ after = [], when, evenIfFailed = [] }: Task, { tasks }: Pipeline): Problem[] {
  const at = (field: string, message: string): Problem => ({ path: [field], message });
  return [
    ...after
      .filter((name) => !Object.hasOwn(tasks, name))
      .map((name) => at('after', `there is no task "${name}".${didYouMean(name, Object.keys(tasks))}`)),
    ...evenIfFailed
      .filter((name) => !after.includes(name))
      .map((name) => at('evenIfFailed', `"${name}" is not in \`after\``)),
    ...(after.length === 0 && when?.startsWith('one_') ? [at('when', `${when} needs tasks in \`after\``)] : []),
    ...(evenIfFailed.length > 0 && when && when !== 'all_success'
      ? [at('evenIfFailed', `it does not go with ${when}`)]
      : []),
  ];
}

/** Checks the pipeline that a task runs, with what the task hands to it. */
function innerProblems(place: TaskPlace, input: Values, open: PropertyKey[][], around: Surroundings): PlacedProblem[] {
  const parsed = parseDefinition(input.definition);
  if ('problems' in parsed) return parsed.problems;
  const inDoubt = (field: string): boolean => open.some(([first = field]) => first === field);
  const given = isValues(input.params) ? input.params : {};
  const facts = {
    ...place.facts,
    given: inDoubt('params') ? {} : given,
    dataParams: dataParamsOf(place.task, place.facts, given),
    event: isValues(input.event) ? input.event : place.facts.event,
  };
  const unknown = [
    ...around.unknown.filter((name) => name !== 'params'),
    ...(inDoubt('params') ? ['params', 'run'] : []),
    ...(inDoubt('event') ? ['event'] : []),
    ...(input.environment === undefined ? [] : ['vars', 'run']),
  ];
  const elsewhere = input.environment === undefined ? {} : { alertChannels: undefined, inspect: undefined };
  return findProblems(parsed.value, { ...around, facts, unknown, ...elsewhere });
}

function taskProblems(place: TaskPlace, around: Surroundings): PlacedProblem[] {
  const { task, pipeline } = place;
  const { run } = task;
  const { taskTypes } = around;
  const { input, open, problems } = checkTaskInput(
    place,
    isOperationName(run) ? catalogue[run].input : taskTypes?.get(run),
  );
  const found: PlacedProblem[] = [...orderProblems(task, pipeline), ...alertProblems(task.alerts, around), ...problems];
  if (!isOperationName(run) && taskTypes && !taskTypes.has(run)) {
    const hint = didYouMean(run, [...Object.keys(catalogue), ...taskTypes.keys()]);
    found.push({ path: ['run'], message: `there is no operation or registered task type "${run}".${hint}` });
  }
  if (task.alerts?.some(({ on }) => on.includes('skipped'))) {
    found.push({ path: ['alerts'], message: "`skipped` is about a schedule's fires, so it belongs to the pipeline" });
  }
  const triggered = around.triggered ?? (pipeline.trigger && pipeline);
  found.push(...under(['with'], loopProblems(triggered, task, input)));
  if (isOperationName(run)) found.push(...problemsOf(['with'], () => around.inspect?.(task, input)));
  if (run !== PIPELINE_TASK || input.definition === undefined) return found;
  return [...found, ...under(['with', 'definition'], innerProblems(place, input, open, { ...around, triggered }))];
}

/** All that can be found wrong with a well-formed pipeline, and with those written into it, before anything runs. */
export function findProblems(pipeline: Pipeline, around: Surroundings): PlacedProblem[] {
  const { tasks, schedule } = pipeline;
  const parents = parentsOf(tasks);
  const sorted = sortTasks(parents);
  if ('cycle' in sorted) {
    const [first = ''] = sorted.cycle;
    const message = `a cycle: ${sorted.cycle.slice(0, 30).join(' waits for ')}`;
    return [{ path: ['tasks', first, 'after'], message, origin: tasks[first]?.origin ?? pipeline.origin }];
  }
  const wrongDefaults = checkParamDefaults(pipeline, around);
  if (wrongDefaults.length > 0) return under([], wrongDefaults, pipeline.origin);
  const precedes = precedence(parents, sorted.order);
  const problems = [
    ...problemsOf(['schedule'], () => schedule && checkSchedule(schedule)),
    ...alertProblems(pipeline.alerts, around),
    ...Object.entries(tasks).flatMap(([name, task]) => {
      const place = { ...around, pipeline, task, follows: (other: string): boolean => precedes(other, name) };
      return under(['tasks', name], taskProblems(place, around), task.origin);
    }),
  ];
  return under([], problems, pipeline.origin);
}

export function checkPipeline(pipeline: Pipeline, around: Surroundings): void {
  const problems = findProblems(pipeline, around);
  if (problems.length > 0) refuse(problems);
}
