import type { Pipeline, Task } from '../operations/pipeline-definition.js';
import type { PipelineEvent } from '../operations/trigger.js';
import type { Values } from './json.js';
import { render } from './templates.js';
import { dateNames } from './times.js';

/** All that a run's templates read, but for results. It is fixed when the run starts. */
export interface RunFacts {
  id: string;
  time: string;
  intervalStart: string;
  environment?: string | undefined;
  vars: Values;
  /** The params that the run was started with. */
  given: Values;
  /** Those of them that a parent pipeline took from an event or a result. */
  dataParams: string[];
  event?: PipelineEvent | undefined;
}

/** What the defaults of params can read. */
export function baseScope(pipeline: Pick<Pipeline, 'name'>, facts: RunFacts): Values {
  const { id, environment = null, given: params, vars } = facts;
  return {
    ...dateNames(facts.time, facts.intervalStart),
    vars,
    run: { id, pipeline: pipeline.name, environment, params },
  };
}

export function taskScope(pipeline: Pipeline, task: Task, facts: RunFacts): Values {
  const base = baseScope(pipeline, facts);
  const defaults = Object.entries({ ...pipeline.params, ...task.params }).filter(([, value]) => value !== null);
  const params = { ...render(Object.fromEntries(defaults), base), ...facts.given };
  return { ...base, params, ...(facts.event && { event: facts.event }) };
}
