import { Context } from '@temporalio/activity';
import { continues, describeIfKnown, isOpen } from '../../client/history.js';
import { checkInput, findOperation, type OperationName } from '../../operations/catalogue.js';
import { ignoringFailure } from '../../operations/errors.js';
import { parseLocation } from '../../operations/location.js';
import { type CleanupStatus, heavyQueueOf } from '../../operations/protocol.js';
import { openStore } from '../../storage/open-store.js';
import type { Deployment } from '../../workflows/runtime/run.js';
import type { ActivityContext } from './context.js';

export function validate(
  { operation, input: given }: { operation: string; input: unknown },
  { config, hasHeavyQueue }: ActivityContext,
): { input: unknown; label: string; deployment: Deployment } {
  const input = checkInput(operation as OperationName, given);
  const { taskQueue } = Context.current().info;
  const deployment = {
    heavyQueue: hasHeavyQueue ? heavyQueueOf(taskQueue) : taskQueue,
    staging: config.staging,
    hasLineage: config.lineage !== undefined,
  };
  return { input, label: findOperation(operation).label(input), deployment };
}

/** True once neither the run nor any reset or continuation of it is open. */
export async function hasRunClosed(owner: { workflowId: string; firstRunId: string }): Promise<boolean> {
  const latest = await describeIfKnown(Context.current().client, owner.workflowId);
  return !latest || !isOpen(latest) || !continues(latest, owner.firstRunId);
}

export async function removeStaging(
  { folder, connection }: { folder: string; connection?: string | undefined },
  context: ActivityContext,
): Promise<CleanupStatus> {
  const location = parseLocation(folder);
  const store = await openStore(location, { connection }, context);
  await store.purge(location).catch(ignoringFailure('BucketNotFound'));
  return {};
}
