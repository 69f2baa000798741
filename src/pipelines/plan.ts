import { isOperationName } from '../operations/catalogue.js';
import type { Alert, Pipeline, Task } from '../operations/pipeline-definition.js';
import { invalidPipeline } from './problems.js';
import type { PlannedTask, RunPlan } from './run-state.js';
import { ownInput } from './task-input.js';
import { readsOf } from './templates.js';

// Temporal buffers 100 events while a workflow is busy, and makes it start over if more come. A task brings two.
const DEFAULT_CONCURRENCY = 50;
const MAX_PLAN_BYTES = 1_500_000;

export function tasksReadBy(task: Task): string[] {
  const reads = readsOf([ownInput(task), task.forEach]);
  return [...new Set(reads.flatMap(([root, field]) => (root === 'tasks' && field !== undefined ? [field] : [])))];
}

/** The part of a checked pipeline that the workflow holds. The inputs stay behind, with the definition. */
export function planRun(pipeline: Pipeline, defaultAlerts: Alert[]): RunPlan {
  const positions = new Map(Object.keys(pipeline.tasks).map((name, at) => [name, at]));
  const find = (names: string[]): number[] => [...new Set(names.flatMap((name) => positions.get(name) ?? []))];
  const tasks = Object.entries(pipeline.tasks).map(([name, task]): PlannedTask => {
    const { run, when, retries, retryDelay, timeout, alerts } = { ...pipeline.defaults, ...task };
    const reads = find(tasksReadBy(task));
    return {
      name,
      run,
      registered: isOperationName(run) ? undefined : true,
      after: find(task.after ?? []),
      when,
      evenIfFailed: task.evenIfFailed && find(task.evenIfFailed),
      retries,
      retryDelay,
      timeout,
      forEach: task.forEach === undefined ? undefined : true,
      reads: reads.length > 0 ? reads : undefined,
      alerts,
    };
  });
  if (Buffer.byteLength(JSON.stringify(tasks)) > MAX_PLAN_BYTES) {
    const advice = 'Move some into pipelines of their own, or join wide layers through one `noop` task.';
    throw invalidPipeline(`The names and order of the tasks of ${pipeline.name} take more than 1.5 MB. ${advice}`);
  }
  const { name, concurrency = DEFAULT_CONCURRENCY, alerts = defaultAlerts } = pipeline;
  return { name, concurrency, alerts, tasks };
}
