import { DrayageError } from '../../operations/errors.js';
import type { Pipeline } from '../../operations/pipeline-definition.js';
import { aheadOfRun, checkPipeline, type Surroundings, toPipeline } from '../check.js';
import type { Values } from '../json.js';
import { invalidPipeline } from '../problems.js';
import { PIPELINE_TASK } from '../run-state.js';
import type { Row } from './attributes.js';
import { indexTables, type TableItems, type Tables } from './items.js';
import { type Level, type Member, readMembers, toName } from './members.js';

const JOBS: Level = {
  member: 'job',
  list: 'job_list',
  dependencies: 'schedule_job_dependencies',
  configs: 'schedule_job_configs',
};
const TASKS: Level = {
  member: 'task',
  list: 'task_list',
  dependencies: 'job_task_dependencies',
  configs: 'job_task_configs',
};

/** What one source says of one pipeline. A broken one has a `problem` in place of its definition. */
export type PipelineEntry = { name: string; key?: string | undefined } & (
  { pipeline: Pipeline } | { problem: string; disabled?: boolean }
);

/** The console makes text of what people type, and Airflow counts waits in seconds. */
function attemptsOf(row: Row): Values {
  const duration = (attribute: string): string => row.text(attribute).replace(/^\d+$/, '$&s');
  return {
    ...(row.has('retries') && { retries: Number(row.text('retries')) }),
    ...(row.has('retry_delay') && { retryDelay: duration('retry_delay') }),
    ...(row.has('timeout') && { timeout: duration('timeout') }),
  };
}

function compileTask({ row, params, order }: Member): Values {
  const type = row.text('task_type');
  if (!type) throw row.problem('task_type', 'it is missing');
  const run = /^redshift[-_ ]sql$/i.test(type) ? 'runRedshiftSql' : type;
  return { run, with: row.values('task_params'), params, ...order, ...attemptsOf(row), origin: row.origin };
}

function compileJob(row: Row, outerParams: Values, tables: Tables): Pipeline {
  const { retries, retryDelay, timeout } = tables.settings;
  return toPipeline({
    name: toName(row.text('job_name')) || toName(`job-${row.text('job_id')}`),
    params: { ...outerParams, ...row.values('job_params') },
    defaults: { retries, retryDelay, timeout },
    tasks: Object.fromEntries(readMembers(row, TASKS, tables.tasks).map((task) => [task.name, compileTask(task)])),
    origin: row.origin,
  });
}

function scheduleOf(row: Row, params: Values): Values | undefined {
  const { schedule_interval: cron, timezone, start_date: start, end_date: end, catchup } = params;
  if (cron === undefined) {
    throw row.problem(
      'schedule_params',
      'it has no "schedule_interval". Write a cron, or null to run it only by name.',
    );
  }
  if (cron === null || (typeof cron === 'string' && /^(none)?$/i.test(cron.trim()))) return undefined;
  const catchUp =
    typeof catchup === 'string' || typeof catchup === 'number' ? /^(true|1)$/i.test(`${catchup}`.trim()) : catchup;
  const given = Object.entries({ cron, timezone, start, end, catchUp }).filter(
    ([, value]) => value != null && value !== '',
  );
  return Object.fromEntries(given.map(([field, value]) => [field, typeof value === 'string' ? value.trim() : value]));
}

const scheduleName = (row: Row): string =>
  toName(row.text('schedule_name')) || toName(`schedule-${row.text('schedule_id')}`);

function compileSchedule(row: Row, tables: Tables): Pipeline {
  const { alerts, ...params } = row.values('schedule_params');
  const jobs = readMembers(row, JOBS, tables.jobs).map((job) => {
    const definition = compileJob(job.row, { ...params, ...job.params }, tables);
    const input = { definition, params: '{{ run.params }}' };
    return [job.name, { run: PIPELINE_TASK, with: input, ...job.order, origin: job.row.origin }] as const;
  });
  return toPipeline({
    name: scheduleName(row),
    description: row.text('schedule_description') || undefined,
    schedule: scheduleOf(row, params),
    paused: !row.isEnabled(),
    alerts,
    tasks: Object.fromEntries(jobs),
    origin: row.origin,
  });
}

const isDisabled = (row: Row): boolean =>
  /^(0|false)$/.test(JSON.stringify(row.item.status ?? '').replace(/["\s]/g, ''));

/** A pipeline for each schedule. A broken item breaks the schedules that use it, and no other. */
export function compileTables(items: TableItems, taskTypes?: Surroundings['taskTypes']): PipelineEntry[] {
  const tables = indexTables(items);
  const byName = new Map<string, Row[]>();
  for (const row of tables.schedules.rows.toSorted((left, right) => left.origin.localeCompare(right.origin))) {
    byName.set(scheduleName(row), [...(byName.get(scheduleName(row)) ?? []), row]);
  }
  return [...byName].flatMap(([name, rows]): PipelineEntry[] => {
    // A disabled copy does not stand in the way of the item that it was copied from.
    const [row = rows[0], twin] = rows.filter((candidate) => !isDisabled(candidate));
    if (!row) return [];
    const key = row.text('schedule_id');
    try {
      if (twin) throw row.problem('schedule_name', `${twin.origin} has the same name`);
      const pipeline = compileSchedule(row, tables);
      const around = aheadOfRun(pipeline, taskTypes);
      // A fire gives no params, so the jobs must find all of theirs in the tables.
      checkPipeline(pipeline, pipeline.schedule ? { ...around, unknown: ['vars', 'event'] } : around);
      return [{ name, key, pipeline }];
    } catch (error) {
      if (!(error instanceof DrayageError)) throw error;
      return [{ name, key, problem: error.message, disabled: isDisabled(row) }];
    }
  });
}

/** A job by its id, its name, or `job-<name>` as Airflow shows it. */
export function compileLoneJob(items: TableItems, job: string): Pipeline | undefined {
  const tables = indexTables(items);
  const named = (name: string): Row[] => tables.jobs.rows.filter((row) => row.text('job_name') === name);
  const rows = [tables.jobs.find(job), named(job), named(job.replace(/^job-/, ''))].find((found) => found.length > 0);
  if (!rows) return undefined;
  const [row, twin] = rows.filter((candidate) => candidate.isEnabled());
  if (!row) throw invalidPipeline(`${rows[0]?.origin} is disabled. Set its status to 1 to run it.`);
  if (twin) throw invalidPipeline(`"${job}" is both ${row.origin} and ${twin.origin}. Name it as job_type/job_id.`);
  return compileJob(row, {}, tables);
}
