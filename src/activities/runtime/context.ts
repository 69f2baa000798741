import type { Config } from '../../connections/config.js';
import type { Connections } from '../../connections/connections.js';
import type { TaskTypeOptions } from '../pipelines/registered.js';
import type { FunctionOptions } from '../s3/registered.js';

/** The code that users register with a worker. */
export type Registered = FunctionOptions & TaskTypeOptions;

/** The second argument of every activity. Heartbeats are sent for it. */
export interface ActivityContext {
  config: Config;
  connections: Connections;
  registered: Registered;
  /** Whether a worker serves `<queue>-heavy`. */
  hasHeavyQueue: boolean;
  /** Aborts on cancel, on a timeout, and when the worker shuts down. Only the workflow knows which is final. */
  signal: AbortSignal;
  /** What the last attempt gave to `checkpoint`. It may be a second or so behind that attempt's work. */
  lastCheckpoint: unknown;
  /** For work that cannot be cut into slices: keeps a position in the heartbeat. It is readable in history. */
  checkpoint(position: unknown): void;
}
