import type { Client } from '@temporalio/client';

/** The type and the first argument that a workflow was started with. It needs no worker. */
export async function startOf(client: Client, workflowId: string): Promise<{ type?: string; input: unknown }> {
  const { workflowService, options } = client;
  const request = { namespace: options.namespace, execution: { workflowId }, maximumPageSize: 1 };
  const { history } = await workflowService.getWorkflowExecutionHistory(request);
  const started = history?.events?.[0]?.workflowExecutionStartedEventAttributes;
  const { payloadCodecs, payloadConverter } = options.loadedDataConverter;
  let payloads = started?.input?.payloads ?? [];
  for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads);
  return {
    type: started?.workflowType?.name ?? undefined,
    input: payloads[0] && payloadConverter.fromPayload(payloads[0]),
  };
}
