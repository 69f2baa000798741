import {
  DefaultLogger,
  type LogEntry,
  type LogLevel,
  type LogMetadata,
  makeTelemetryFilterString,
  Runtime,
} from '@temporalio/worker';
import type { Config } from '../connections/config.js';

/** Leaves out the SDK's warning that the heavy queue has no workflows, which is by design. */
export class WorkerLogger extends DefaultLogger {
  override log(level: LogLevel, message: string, meta?: LogMetadata): void {
    if (!message.startsWith('No workflows registered')) super.log(level, message, meta);
  }
}

function asJson(_key: string, value: unknown): unknown {
  if (value instanceof Error) return { type: (value as { type?: string }).type ?? value.name, message: value.message };
  return typeof value === 'bigint' ? String(value) : value;
}

function writeLine({ level, message, timestampNanos, meta }: LogEntry): void {
  // A task token lets its holder complete the task.
  const { taskToken: _, ...fields } = meta ?? {};
  const time = new Date(Number(timestampNanos / 1_000_000n));
  process.stderr.write(`${JSON.stringify({ time, level, message, ...fields }, asJson)}\n`);
}

/**
 * Logs JSON lines, each with its run's `workflowId`, and serves Prometheus metrics if the config says where.
 * It sets up the process, so it has to come before any worker or native connection.
 */
export function installTelemetry({ worker: { logLevel, metricsAddress: bindAddress } }: Config): void {
  Runtime.install({
    logger: new WorkerLogger(logLevel, writeLine),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
      metrics: bindAddress ? { prometheus: { bindAddress, countersTotalSuffix: true } } : undefined,
    },
  });
}
