import type { DataConverter } from '@temporalio/common';
import type { Drayage } from './client/drayage.js';
import type { TemporalOptions } from './connections/temporal.js';

export type { Drayage, StartOptions } from './client/drayage.js';
export type { Run, RunState, RunStatus, RunSummary } from './client/run.js';
export type { Leftovers } from './client/sweep.js';
export type { Input, OperationName, Result } from './operations/catalogue.js';
export { DrayageError } from './operations/errors.js';
export type { PipelineInput } from './operations/pipeline-definition.js';
export type { Plan, Progress } from './operations/protocol.js';

export interface ConnectOptions extends TemporalOptions {
  /** For a payload codec; give workers the same one. */
  dataConverter?: DataConverter | undefined;
  /** Default: 10 seconds. */
  connectTimeoutMs?: number | undefined;
}

/** Connects to Temporal. The gRPC stack loads here, so that importing this module stays quick. */
export async function connect(options: ConnectOptions = {}): Promise<Drayage> {
  const [{ Client, Connection }, { Drayage }, { dataConverterOr, temporalSettings, temporalUnreachable }] =
    await Promise.all([
      import('@temporalio/client'),
      import('./client/drayage.js'),
      import('./connections/temporal.js'),
    ]);
  const settings = temporalSettings(options);
  const dataConverter = await dataConverterOr(options.dataConverter);
  const connectTimeout = options.connectTimeoutMs ?? 10_000;
  // A page of a run's history can pass gRPC's default of 4 MB.
  const channelArgs = { 'grpc.max_receive_message_length': 2 ** 27 };
  const connection = await Connection.connect({ ...settings.connection, connectTimeout, channelArgs }).catch(
    (error: unknown) => {
      throw temporalUnreachable(settings, error);
    },
  );
  return new Drayage(new Client({ connection, namespace: settings.namespace, dataConverter }), settings.taskQueue);
}
