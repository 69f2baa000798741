import type { Task } from '../operations/pipeline-definition.js';
import { mapValues, type Values } from './json.js';
import { PIPELINE_TASK } from './run-state.js';
import type { RunFacts } from './scope.js';
import { isSqlField, withoutData } from './sql-guard.js';
import { render } from './templates.js';

/** A task's input, without the definition of a pipeline that it runs: the templates in there are that pipeline's. */
export function ownInput(task: Task): Values {
  const { definition: _, ...own } = task.with ?? {};
  return task.run === PIPELINE_TASK ? own : (task.with ?? {});
}

export function renderInput(task: Task, scope: Values, facts: RunFacts): Values {
  const rendered = mapValues(ownInput(task), (value, field) => {
    return render(value, isSqlField(field, value) ? withoutData(scope, task, facts) : scope);
  });
  return { ...task.with, ...rendered };
}
