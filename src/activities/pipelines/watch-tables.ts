import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '@temporalio/common';
import type { SyncTarget } from '../../client/pipeline-schedule.js';
import { tableSource } from '../../client/pipeline-sources.js';
import { type PipelineSource, syncSource } from '../../client/pipeline-sync.js';
import type { Config } from '../../connections/config.js';
import { Connections } from '../../connections/connections.js';
import { readPipelineTables } from '../../connections/read-pipeline-tables.js';
import { toMs } from '../../operations/duration.js';
import { digestOf } from '../../pipelines/packing.js';
import { type TaskTypeOptions, taskTypeSchemas } from './registered.js';

interface Watch extends TaskTypeOptions {
  config: Config;
  target: SyncTarget;
  logger: Logger;
  signal: AbortSignal;
}

/** Keeps the tables' schedules in step until `signal` aborts. Every worker does so; a sync with nothing to do writes nothing. */
export async function watchPipelineTables({ config, target, logger, signal, ...registered }: Watch): Promise<void> {
  const tables = config.pipelineTables;
  if (!tables) return;
  const connections = new Connections(config);
  let compiled: { digest: string; source: PipelineSource } | undefined;
  const sync = async (): Promise<string[]> => {
    const items = await readPipelineTables(tables, connections);
    const digest = digestOf(items);
    if (compiled?.digest !== digest) compiled = { digest, source: tableSource(items, taskTypeSchemas(registered)) };
    const changes = await syncSource(target, compiled.source);
    for (const { name, change } of changes) {
      if (change !== 'unchanged' && change !== 'refused') logger.info(`Schedule ${name}: ${change}`);
    }
    return changes.flatMap(({ name, problem }) => (problem ? `Schedule ${name} is not running. ${problem}` : []));
  };

  let logged = new Set<string>();
  while (!signal.aborted) {
    const problems = await sync().catch((error: Error) => {
      connections.refresh();
      return [
        `The pipeline tables were not synced, and the schedules stay as they are. ${connections.secrets.scrub(error.message)}`,
      ];
    });
    for (const problem of problems) if (!logged.has(problem) && !signal.aborted) logger.error(problem);
    logged = new Set(problems);
    await sleep(toMs(tables.checkEvery), undefined, { signal }).catch(() => undefined);
  }
}
