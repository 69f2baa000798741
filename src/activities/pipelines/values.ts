import { Context } from '@temporalio/activity';
import type { SyncTarget } from '../../client/pipeline-schedule.js';
import { ValueStore } from '../../client/pipeline-values.js';
import type { Owner, StoredValue } from '../../operations/pipelines.js';
import type { ActivityContext } from '../runtime/context.js';

export function ownDeployment(environment?: string): SyncTarget {
  const { client, info } = Context.current();
  return { temporal: client, taskQueue: info.taskQueue, environment };
}

export function valueStore({ connections }: ActivityContext): Promise<ValueStore> {
  const { temporal, taskQueue } = ownDeployment();
  return connections.cached(`pipeline-values:${taskQueue}`, async () => new ValueStore(temporal, taskQueue));
}

export async function storePipelineValue(
  { value, owner }: { value: unknown; owner: Owner },
  context: ActivityContext,
): Promise<StoredValue> {
  return (await valueStore(context)).store(value, owner);
}

export async function readPipelineValue(stored: StoredValue, context: ActivityContext): Promise<unknown> {
  return (await valueStore(context)).read({ stored });
}
