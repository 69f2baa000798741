import type { Task } from '../../operations/pipeline-definition.js';
import { idOf, type Item, Row } from './attributes.js';

export interface TableItems {
  /** The names of the tables, and how their tasks are tried unless they say. */
  settings: { scheduler: string; job: string; task: string } & Pick<Task, 'retries' | 'retryDelay' | 'timeout'>;
  schedules: Item[];
  jobs: Item[];
  tasks: Item[];
}

/** The rows of a table by id. A job's key also has its `job_type`, so several can share an id. */
export class Table {
  readonly rows: Row[];
  private readonly byId = new Map<string, Row[]>();

  constructor(
    readonly name: string,
    items: Item[],
    keys: string[],
  ) {
    this.rows = items.map(
      (item) => new Row(item, `${name} (${keys.map((key) => `${key} ${idOf(item[key])}`).join(', ')})`),
    );
    for (const row of this.rows) {
      const parts = keys.map((key) => row.text(key));
      for (const id of new Set([parts.at(-1) ?? '', parts.join('/')])) this.byId.getOrInsert(id, []).push(row);
    }
  }

  /** By its id, or by its whole key as in `etl/3`. */
  find(id: string): Row[] {
    return this.byId.get(id) ?? [];
  }
}

export interface Tables {
  settings: TableItems['settings'];
  schedules: Table;
  jobs: Table;
  tasks: Table;
}

export function indexTables({ settings, schedules, jobs, tasks }: TableItems): Tables {
  return {
    settings,
    schedules: new Table(settings.scheduler, schedules, ['schedule_id']),
    jobs: new Table(settings.job, jobs, ['job_type', 'job_id']),
    tasks: new Table(settings.task, tasks, ['task_id']),
  };
}
