import { connect, type Drayage } from '../client.js';
import { type Config, loadConfig } from '../connections/config.js';
import { DEFAULT_TASK_QUEUE } from '../operations/protocol.js';
import { startWorker, type WorkerOptions } from '../worker.js';
import { SANDBOX_CREDENTIALS } from './credentials.js';
import { type Stack, type StackOptions, startStack } from './stack.js';

export { type Stack, type StackOptions, startStack };

export type SandboxOptions = StackOptions & Omit<WorkerOptions, 'address' | 'namespace' | 'apiKey' | 'tls'>;

export interface Sandbox extends Stack {
  /** A client for the sandbox's worker. */
  drayage: Drayage;
}

/** Every AWS connection without an endpoint of its own goes to the stack, so that no test can reach a real account. */
function confine(config: Config, { aws: { endpoint, region } }: Stack): Config {
  const local = { type: 'aws', endpoint, region, ...SANDBOX_CREDENTIALS };
  const connections = Object.entries(config.connections).map(([name, connection]) => {
    const leaves = connection.type === 'aws' && !connection.endpoint;
    return [name, leaves ? { ...local, region: connection.region ?? region } : connection];
  });
  return { ...config, connections: { default: local, ...Object.fromEntries(connections) } };
}

/** The local stack, a worker on it and a client: all that a test of a workflow needs. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const config = await loadConfig(options.config);
  const stack = await startStack(options);
  config.uiUrl = stack.temporal.uiUrl;
  const { taskQueue = DEFAULT_TASK_QUEUE, dataConverter } = options;
  const local = { ...stack.temporal, taskQueue, dataConverter, tls: false };
  try {
    const worker = await startWorker({ ...options, ...local, config: confine(config, stack) });
    const drayage = await connect(local);
    return {
      ...stack,
      env: { ...stack.env, DRAYAGE_TASK_QUEUE: taskQueue },
      drayage,
      async stop() {
        await Promise.allSettled([worker.stop(), drayage.close()]);
        await stack.stop();
      },
    };
  } catch (error) {
    await stack.stop();
    throw error;
  }
}
