import type { Client } from '@temporalio/client';
import { DrayageError } from '../operations/errors.js';
import { PIPELINE_TASK, RECORD_QUERY, type RecordAnswer, type RunRecord } from '../pipelines/run-state.js';
import { describeIfKnown, isOpen } from './history.js';

const QUERY_TIMEOUT_MS = 60_000;

/** What a pipeline run has done, open or ended. A worker answers. A run that failed its checks may have no record. */
export async function readRecord(
  client: Client,
  id: string,
): Promise<{ record?: RunRecord | undefined; open: boolean }> {
  const handle = client.workflow.getHandle(id);
  const described = await describeIfKnown(client, id);
  if (described?.type !== PIPELINE_TASK)
    throw new DrayageError('RunNotFound', `There is no pipeline run "${id}". See \`dray list\`.`);
  const open = isOpen(described);
  const answer = await client
    .withDeadline(Date.now() + QUERY_TIMEOUT_MS, () => handle.query<RecordAnswer>(RECORD_QUERY))
    .catch((error: Error): RecordAnswer => {
      // Its input was refused.
      if (error.name === 'QueryNotRegisteredError' && described.status.name === 'FAILED') return {};
      throw error;
    });
  if ('record' in answer) return { record: answer.record, open };
  return answer.retryOf && !open ? readRecord(client, answer.retryOf) : { open };
}
