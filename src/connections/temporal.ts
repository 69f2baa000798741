import { pathToFileURL } from 'node:url';
import type { DataConverter, PayloadCodec } from '@temporalio/common';
import { type ClientConnectConfig, loadClientConnectConfig } from '@temporalio/envconfig';
import { DrayageError } from '../operations/errors.js';
import { DEFAULT_TASK_QUEUE } from '../operations/protocol.js';

export const DEFAULT_ADDRESS = 'localhost:7233';

type ConnectionOptions = ClientConnectConfig['connectionOptions'];

/** Where Temporal is. Each defaults to Temporal's own settings: `TEMPORAL_ADDRESS` and its siblings, or a profile. */
export interface TemporalOptions extends Pick<ConnectionOptions, 'address' | 'apiKey' | 'tls'> {
  namespace?: string | undefined;
  /** Default: `DRAYAGE_TASK_QUEUE`, else `drayage`. */
  taskQueue?: string | undefined;
}

export interface TemporalSettings {
  connection: ConnectionOptions & { address: string };
  /** False if nothing named an address, and the default stands in. */
  addressGiven: boolean;
  namespace: string;
  taskQueue: string;
}

export function temporalSettings(options: TemporalOptions = {}): TemporalSettings {
  const { connectionOptions: found, namespace } = loadClientConnectConfig();
  const address = options.address ?? found.address;
  // The environment's credentials are for the environment's server.
  const inherited = options.address && found.address && options.address !== found.address ? {} : found;
  return {
    connection: {
      ...inherited,
      address: address || DEFAULT_ADDRESS,
      apiKey: options.apiKey ?? inherited.apiKey,
      tls: options.tls ?? inherited.tls,
    },
    addressGiven: Boolean(address),
    namespace: options.namespace ?? (namespace || 'default'),
    taskQueue: options.taskQueue ?? (process.env.DRAYAGE_TASK_QUEUE || DEFAULT_TASK_QUEUE),
  };
}

/** The given converter, or else one with the codec that the module at `DRAYAGE_PAYLOAD_CODEC` exports by default. */
export async function dataConverterOr(given: DataConverter | undefined): Promise<DataConverter | undefined> {
  const path = process.env.DRAYAGE_PAYLOAD_CODEC;
  if (given || !path) return given;
  const { default: codec } = (await import(pathToFileURL(path).href)) as { default?: Partial<PayloadCodec> };
  if (codec?.encode && codec.decode) return { payloadCodecs: [codec as PayloadCodec] };
  throw new DrayageError('InvalidConfig', `${path} must export by default an object with encode and decode.`);
}

export function temporalUnreachable({ connection }: TemporalSettings, error: unknown): DrayageError {
  const { message } = error as Error;
  // The worker's connection quotes a Rust structure, whose own message is all that matters.
  const reason = /message: "([^"]+)"/.exec(message)?.[1] ?? message;
  return new DrayageError(
    'TemporalUnreachable',
    `Cannot reach Temporal at ${connection.address} (${reason}). ` +
      'Check TEMPORAL_ADDRESS and its credentials, or start a local stack with `dray dev`.',
  );
}

/** `DRAYAGE_UI_URL`, or where Temporal Cloud and `temporal server start-dev` keep their UI. */
export function uiUrlFor(address: string): string | undefined {
  if (process.env.DRAYAGE_UI_URL) return process.env.DRAYAGE_UI_URL.replace(/\/$/, '');
  if (/\.(tmprl\.cloud|api\.temporal\.io)(:\d+)?$/.test(address)) return 'https://cloud.temporal.io';
  return /^(localhost|127\.0\.0\.1):7233$/.test(address) ? 'http://localhost:8233' : undefined;
}

export function workflowLink(uiUrl: string | undefined, namespace: string, id: string): string | undefined {
  return uiUrl && `${uiUrl}/namespaces/${namespace}/workflows/${encodeURIComponent(id)}`;
}
