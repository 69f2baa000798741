import { fileURLToPath } from 'node:url';
import { Client } from '@temporalio/client';
import type { DataConverter } from '@temporalio/common';
import { NativeConnection, Runtime, Worker, type WorkerOptions as TemporalWorkerOptions } from '@temporalio/worker';
import { type ActivitiesOptions, clearScratchCache, createActivities } from './activities/index.js';
import { loadConfig } from './connections/config.js';
import {
  dataConverterOr,
  type TemporalOptions,
  temporalSettings,
  temporalUnreachable,
  uiUrlFor,
} from './connections/temporal.js';
import { heavyQueueOf } from './operations/protocol.js';
import { serveHealth } from './worker/health.js';
import { tuneHeapForWork } from './worker/heap.js';
import { installTelemetry } from './worker/telemetry.js';

export { z } from 'zod';
export { defineTaskType, type TaskContext, type TaskType } from './activities/pipelines/registered.js';

const WORKFLOW_BUNDLE = fileURLToPath(new URL('../dist/workflow-bundle.js', import.meta.url));

export type WorkerOptions = Omit<ActivitiesOptions, 'hasHeavyQueue'> &
  TemporalOptions & {
    /** For a payload codec; give clients the same one. */
    dataConverter?: DataConverter | undefined;
    /** Your own activities, served beside Drayage's. */
    activities?: object | undefined;
    /** Your own workflow file, in place of Drayage's. It must `export * from 'drayage/workflows'`. */
    workflowsPath?: string | undefined;
    /** Whether to keep the schedules of the config's `pipelineTables` in step. Default: true. */
    watchTables?: boolean | undefined;
  };

export interface DrayageWorker {
  readonly taskQueue: string;
  /** Settles when the worker has stopped: after `stop()`, SIGINT or SIGTERM, or on a fatal error. */
  readonly stopped: Promise<void>;
  /** Takes no more work, lets running steps checkpoint, and resolves when they have. */
  stop(): Promise<void>;
}

/** Starts a worker on the task queue and on its `-heavy` twin, so that loads cannot starve sensors and cleanups. */
export async function startWorker(options: WorkerOptions = {}): Promise<DrayageWorker> {
  const { workflowsPath } = options;
  const dataConverter = await dataConverterOr(options.dataConverter);
  const config = await loadConfig(options.config);
  const settings = temporalSettings(options);
  const { namespace, taskQueue } = settings;
  config.uiUrl ??= uiUrlFor(settings.connection.address);
  const connection = await NativeConnection.connect(settings.connection).catch((error: unknown) => {
    throw temporalUnreachable(settings, error);
  });
  const common = {
    connection,
    namespace,
    dataConverter,
    activities: { ...createActivities({ ...options, config, hasHeavyQueue: true }), ...options.activities },
    // Cancellation arrives with heartbeats, and the default throttle would hold it back for most of a slice.
    maxHeartbeatThrottleInterval: '1s',
    shutdownGraceTime: '3s',
  } satisfies Partial<TemporalWorkerOptions>;

  const { activitySlots, heavySlots, cachedWorkflows, healthAddress } = config.worker;
  const queues: TemporalWorkerOptions[] = [
    {
      taskQueue,
      ...(workflowsPath ? { workflowsPath } : { workflowBundle: { codePath: WORKFLOW_BUNDLE } }),
      maxConcurrentActivityTaskExecutions: activitySlots,
      maxCachedWorkflows: cachedWorkflows,
      stickyQueueScheduleToStartTimeout: '3s',
    },
    { taskQueue: heavyQueueOf(taskQueue), maxConcurrentActivityTaskExecutions: heavySlots },
  ];
  const workers: Worker[] = [];
  let stopHealth: (() => void) | undefined;
  try {
    for (const queue of queues) workers.push(await Worker.create({ ...common, ...queue }));
    if (healthAddress) stopHealth = await serveHealth(healthAddress, workers, connection);
  } catch (error) {
    // Whatever stays open would keep the process alive with nothing to do.
    await Promise.allSettled(workers.map((worker) => worker.runUntil(Promise.resolve())));
    await connection.close();
    throw error;
  }
  const stopping = new AbortController();
  const watchTables = async (): Promise<void> => {
    const { watchPipelineTables } = await import('./activities/pipelines/watch-tables.js');
    const target = { temporal: new Client({ connection, namespace, dataConverter }), taskQueue };
    const { logger } = Runtime.instance();
    await watchPipelineTables({ taskTypes: options.taskTypes, config, target, logger, signal: stopping.signal });
  };
  if (config.pipelineTables && options.watchTables !== false) void watchTables();
  const shutDown = (): void => {
    stopping.abort();
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  const stopped = Promise.allSettled(workers.map((worker) => worker.run().finally(shutDown))).then(async (ends) => {
    stopHealth?.();
    await Promise.all([connection.close(), clearScratchCache()]);
    for (const end of ends) if (end.status === 'rejected') throw end.reason;
  });
  return {
    taskQueue,
    stopped,
    stop() {
      shutDown();
      return stopped;
    },
  };
}

/** A process that is nothing but a worker, as `dray worker` is: it logs JSON, serves metrics and ends on a signal. */
export async function runWorker(options: WorkerOptions = {}): Promise<void> {
  const config = await loadConfig(options.config);
  installTelemetry(config);
  const { taskQueue, stopped } = await startWorker({ ...options, config });
  tuneHeapForWork();
  Runtime.instance().logger.info('Worker ready', { taskQueue });
  await stopped;
}
