import { setTimeout as sleep } from 'node:timers/promises';
import type { SyncTarget } from '../../client/pipeline-schedule.js';
import { deliver, type Route } from '../../client/trigger-routes.js';
import { selectConnection } from '../../connections/environments.js';
import { type Arrival, BACKLOG_QUERY, MAX_BATCH_BYTES } from '../../pipelines/triggers/protocol.js';
import type { ActivityContext } from '../runtime/context.js';

const OBJECTS_BETWEEN_LOOKS = 500;
const BACKLOG_PAUSE_MS = 200;

export function triggerConnection(
  { connection }: { connection?: string | undefined },
  environment: string | undefined,
  { config }: ActivityContext,
): string | undefined {
  return selectConnection(config, environment, 'aws', connection);
}

/** Delivers objects no faster than their runs start, which keeps the batching workflow's history bounded. */
export class Feeder {
  private readonly sinceLook = new Map<string, number>();

  constructor(
    private readonly target: SyncTarget,
    private readonly signal: AbortSignal,
  ) {}

  deliver(route: Route, objects: Arrival[]): Promise<void> {
    const { workflowId } = route;
    return deliver(this.target, route, objects, async (count) => {
      const sent = (this.sinceLook.get(workflowId) ?? 0) + count;
      this.sinceLook.set(workflowId, sent < OBJECTS_BETWEEN_LOOKS ? sent : 0);
      if (sent < OBJECTS_BETWEEN_LOOKS) return;
      const batcher = this.target.temporal.workflow.getHandle(workflowId);
      while ((await batcher.query<number>(BACKLOG_QUERY)) > MAX_BATCH_BYTES) {
        await sleep(BACKLOG_PAUSE_MS, undefined, { signal: this.signal });
      }
    });
  }
}
