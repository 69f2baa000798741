import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import { DrayageError } from '../operations/errors.js';
import { PIPELINE_TASK, RECORD_QUERY, type RecordAnswer, type RunRecord } from '../pipelines/run-state.js';

const QUERY_TIMEOUT_MS = 60_000;

export function ignoringMissingRun(error: unknown): undefined {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
  return undefined;
}

/** What a pipeline run has done, open or ended. A worker answers. A run that failed its checks may have no record. */
export async function readRecord(
  client: Client,
  id: string,
): Promise<{ record?: RunRecord | undefined; isOpen: boolean }> {
  const handle = client.workflow.getHandle(id);
  const described = await handle.describe().catch(ignoringMissingRun);
  if (described?.type !== PIPELINE_TASK)
    throw new DrayageError('RunNotFound', `There is no pipeline run "${id}". See \`dray list\`.`);
  const isOpen = !described.closeTime || described.status.name === 'CONTINUED_AS_NEW';
  const answer = await client
    .withDeadline(Date.now() + QUERY_TIMEOUT_MS, () => handle.query<RecordAnswer>(RECORD_QUERY))
    .catch((error: Error): RecordAnswer => {
      // Its input was refused.
      if (error.name === 'QueryNotRegisteredError' && described.status.name === 'FAILED') return {};
      throw error;
    });
  if ('record' in answer) return { record: answer.record, isOpen };
  return answer.retryOf && !isOpen ? readRecord(client, answer.retryOf) : { isOpen };
}
