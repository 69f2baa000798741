import { DEFAULT_TASK_QUEUE } from '../operations/protocol.js';
import { startAwsFront } from './aws-front.js';
import { SANDBOX_CREDENTIALS, SANDBOX_REGION } from './credentials.js';
import { startMoto } from './moto.js';
import type { Stoppable } from './server.js';
import { startLocalTemporal } from './temporal.js';

// Not `default`: work meant for a real deployment must never land on a worker that writes to a fake.
const NAMESPACE = 'drayage-dev';

export interface StackOptions {
  /** Also serve the Temporal UI. */
  ui?: boolean | undefined;
  /** Ports are free ones unless given. */
  temporalPort?: number | undefined;
  uiPort?: number | undefined;
  awsPort?: number | undefined;
}

export interface Stack extends Stoppable {
  temporal: { address: string; namespace: string; uiUrl?: string | undefined };
  /** Settings for any AWS SDK client. */
  aws: { endpoint: string; region: string; credentials: typeof SANDBOX_CREDENTIALS; forcePathStyle: true };
  /** moto itself, without the front that adds ImportTable and bulk put. */
  motoUrl: string;
  /** Points `dray`, Drayage's client and the AWS tools at this stack. */
  env: Record<string, string>;
}

/** Temporal and a local AWS, on loopback, with dummy credentials and no state on disk. */
export async function startStack({ ui, temporalPort: port, uiPort, awsPort }: StackOptions = {}): Promise<Stack> {
  const starting = [startLocalTemporal({ namespace: NAMESPACE, ui, port, uiPort }), startMoto()] as const;
  const startingFront = starting[1].then((moto) => startAwsFront(moto.url, awsPort));
  const stop = async (): Promise<void> => {
    await Promise.allSettled([startingFront, ...starting].map(async (server) => (await server).stop()));
  };
  const [{ address, uiUrl }, moto, front] = await Promise.all([...starting, startingFront]).catch(async (error) => {
    await stop();
    throw error;
  });
  return {
    temporal: { address, namespace: NAMESPACE, uiUrl },
    aws: { endpoint: front.url, region: SANDBOX_REGION, credentials: { ...SANDBOX_CREDENTIALS }, forcePathStyle: true },
    motoUrl: moto.url,
    env: {
      TEMPORAL_ADDRESS: address,
      TEMPORAL_NAMESPACE: NAMESPACE,
      DRAYAGE_TASK_QUEUE: DEFAULT_TASK_QUEUE,
      ...(uiUrl && { DRAYAGE_UI_URL: uiUrl }),
      AWS_ENDPOINT_URL: front.url,
      AWS_REGION: SANDBOX_REGION,
      AWS_ACCESS_KEY_ID: SANDBOX_CREDENTIALS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: SANDBOX_CREDENTIALS.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: 'true',
      METADATA_SERVER_DETECTION: 'none',
    },
    stop,
  };
}
