import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/client';
import { isOperationName } from '../../operations/catalogue.js';
import { formatLocation, type Location } from '../../operations/location.js';
import { heavyQueueOf, shorten } from '../../operations/protocol.js';
import { digestOf } from '../../storage/listing.js';
import type { StoreAccess } from '../../storage/store.js';
import type { JanitorState } from '../../workflows/runtime/janitor.js';
import type { ActivityContext } from '../runtime/context.js';

export interface OpenUpload {
  location: Location;
  access: StoreAccess;
  uploadId: string;
}

/** Undefined in a workflow of the user's own on a worker of their own, whose bundle may lack the janitor. */
function janitorOf(
  { uploadId }: OpenUpload,
  { hasHeavyQueue }: ActivityContext,
): { id: string; ownerId: string; taskQueue: string } | undefined {
  const { workflowExecution, workflowType = '', taskQueue } = Context.current().info;
  const servesOurWorkflows = hasHeavyQueue || isOperationName(workflowType) || workflowType.startsWith('drayage');
  if (!workflowExecution || !servesOurWorkflows) return undefined;
  const { workflowId: ownerId } = workflowExecution;
  const suffix = heavyQueueOf('');
  return {
    id: `${ownerId.slice(0, 200)}/upload-${digestOf(uploadId).slice(0, 16)}`,
    ownerId,
    taskQueue: hasHeavyQueue && taskQueue.endsWith(suffix) ? taskQueue.slice(0, -suffix.length) : taskQueue,
  };
}

/** Has the upload aborted once this activity's workflow has closed. It covers a worker that dies with its run. */
export async function startJanitor(upload: OpenUpload, context: ActivityContext): Promise<void> {
  const janitor = janitorOf(upload, context);
  if (!janitor) return;
  const { client, info } = Context.current();
  const { raw, runId } = await client.workflow.getHandle(janitor.ownerId, info.workflowExecution?.runId).describe();
  const what = `the unfinished upload to ${formatLocation(upload.location)}`;
  const state: JanitorState = {
    owner: { workflowId: janitor.ownerId, firstRunId: raw.workflowExecutionInfo?.firstRunId || runId },
    cleanups: [{ activity: 'removeUpload', input: upload, what }],
    unparented: true,
  };
  await client.workflow.start('drayageJanitor', {
    args: [state],
    workflowId: janitor.id,
    workflowIdConflictPolicy: 'USE_EXISTING',
    taskQueue: janitor.taskQueue,
    staticSummary: shorten(`Remove ${what}, if it is left`),
  });
}

export async function dismissJanitor(upload: OpenUpload, context: ActivityContext): Promise<void> {
  const janitor = janitorOf(upload, context);
  if (!janitor) return;
  const { client, log } = Context.current();
  try {
    await client.workflow.getHandle(janitor.id).signal('setCleanups', []);
  } catch (error) {
    // One that stays finds nothing to abort, and ends after the run.
    if (!(error instanceof WorkflowNotFoundError)) log.warn('Cannot dismiss the janitor of an upload.', { error });
  }
}
