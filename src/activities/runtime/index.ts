import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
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
  const deployment = { heavyQueue: hasHeavyQueue ? heavyQueueOf(taskQueue) : taskQueue, staging: config.staging };
  return { input, label: findOperation(operation).label(input), deployment };
}

/** True once neither the run nor any reset or continuation of it is open. */
export async function hasRunClosed(owner: { workflowId: string; firstRunId: string }): Promise<boolean> {
  try {
    const { status, raw } = await Context.current().client.workflow.getHandle(owner.workflowId).describe();
    const open = ['RUNNING', 'PAUSED', 'CONTINUED_AS_NEW'].includes(status.name);
    // Older servers do not say which run came first; waiting for this one to close too is the safe side.
    return !open || (raw.workflowExecutionInfo?.firstRunId || owner.firstRunId) !== owner.firstRunId;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return true;
    throw error;
  }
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
