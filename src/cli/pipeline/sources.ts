import { randomUUID } from 'node:crypto';
import { fileSources, type FileSourceOptions, tableSource } from '../../client/pipeline-sources.js';
import type { PipelineSource } from '../../client/pipeline-sync.js';
import { loadConfig } from '../../connections/config.js';
import type { Connections } from '../../connections/connections.js';
import { type PipelineTables, pipelineTablesSchema } from '../../connections/pipeline-schema.js';
import { temporalSettings } from '../../connections/temporal.js';
import { DrayageError } from '../../operations/errors.js';
import { TASK_TYPES_WORKFLOW } from '../../pipelines/run-state.js';
import { acceptsConnections } from '../../sandbox/server.js';
import { say } from '../output.js';
import { withSession } from '../session.js';

const UNKNOWN_TYPE = 'no operation or registered task type';

export interface SourceOptions extends Omit<FileSourceOptions, 'taskTypes'> {
  dynamodb?: boolean;
  taskTypes?: string;
  config?: string;
}

export async function openTables(config?: string): Promise<{ tables: PipelineTables; connections: Connections }> {
  const [loaded, { Connections }] = await Promise.all([loadConfig(config), import('../../connections/connections.js')]);
  return { tables: loaded.pipelineTables ?? pipelineTablesSchema.parse({}), connections: new Connections(loaded) };
}

async function askWorkerForTaskTypes(): Promise<string[] | undefined> {
  if (!temporalSettings().addressGiven && !(await acceptsConnections(7233, 'localhost'))) return undefined;
  return withSession(async ({ drayage: { temporal, taskQueue } }) => {
    const request = { namespace: temporal.options.namespace, taskQueue: { name: taskQueue } };
    if ((await temporal.workflowService.describeTaskQueue(request)).pollers.length === 0) return undefined;
    const workflowId = `task-types-${randomUUID()}`;
    return temporal.workflow.execute<() => Promise<string[]>>(TASK_TYPES_WORKFLOW, {
      taskQueue,
      workflowId,
      workflowExecutionTimeout: '15s',
    });
  }).catch(() => undefined);
}

/** Reads and checks the files or the tables. A worker is asked for its task types only if a task needs one. */
export async function readSources(files: string[], options: SourceOptions): Promise<PipelineSource[]> {
  if (files.length > 0 === (options.dynamodb === true))
    throw new DrayageError('InvalidInput', 'Give pipeline files or folders, or --dynamodb.');
  const opened = options.dynamodb ? await openTables(options.config) : undefined;
  const items =
    opened &&
    (await (
      await import('../../connections/read-pipeline-tables.js')
    ).readPipelineTables(opened.tables, opened.connections));
  const read = async (names: string[]): Promise<PipelineSource[]> => {
    const taskTypes = new Map(names.map((name) => [name.trim(), undefined]));
    return items ? [tableSource(items, taskTypes)] : fileSources(files, { ...options, taskTypes });
  };
  if (options.taskTypes !== undefined) return read(options.taskTypes.split(','));

  const plain = read([]);
  const problems = await plain.then(
    (sources) =>
      sources.flatMap(({ entries }) => entries.flatMap((entry) => ('problem' in entry ? entry.problem : []))),
    (error: Error) => [error.message],
  );
  if (!problems.some((problem) => problem.includes(UNKNOWN_TYPE))) return plain;
  const registered = await askWorkerForTaskTypes();
  if (!registered)
    say('No worker says which task types it has. If yours registers some, start it or give --task-types.');
  return registered ? read(registered) : plain;
}
