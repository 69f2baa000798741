import { type Client, type WorkflowExecutionDescription, WorkflowNotFoundError } from '@temporalio/client';
import type { Payload } from '@temporalio/common';

/** Undefined if there is no such run, or Temporal no longer keeps it. */
export async function describeIfKnown(
  client: Client,
  id: string,
  runId?: string,
): Promise<WorkflowExecutionDescription | undefined> {
  try {
    return await client.workflow.getHandle(id, runId).describe();
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

export function isOpen({ status }: WorkflowExecutionDescription): boolean {
  return ['RUNNING', 'PAUSED', 'CONTINUED_AS_NEW'].includes(status.name);
}

/** Whether `latest` is the run that began as `firstRunId`, or a reset or continuation of it. */
export function continues(latest: WorkflowExecutionDescription, firstRunId: string): boolean {
  // Older servers do not say which run came first; taking it for the same one is the safe side.
  return (latest.raw.workflowExecutionInfo?.firstRunId || firstRunId) === firstRunId;
}

/** The first argument in a history event. */
export async function decodeFirst(
  client: Client,
  input: { payloads?: Payload[] | null } | null | undefined,
): Promise<unknown> {
  const { payloadCodecs, payloadConverter } = client.options.loadedDataConverter;
  let payloads = input?.payloads ?? [];
  for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads);
  return payloads[0] && payloadConverter.fromPayload(payloads[0]);
}

/** The input of the latest run with this id. */
export async function inputOf(client: Client, workflowId: string): Promise<unknown> {
  const request = { namespace: client.options.namespace, execution: { workflowId }, maximumPageSize: 1 };
  const { history } = await client.workflowService.getWorkflowExecutionHistory(request);
  return decodeFirst(client, history?.events?.[0]?.workflowExecutionStartedEventAttributes?.input);
}
