import { sleep } from '@temporalio/workflow';
import type { Owner } from '../../operations/pipelines.js';
import { backoffMs } from '../runtime/backoff.js';
import { call, PATIENT } from '../runtime/call.js';
import { endsRun } from '../runtime/failure.js';

const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 12 * 3_600_000;

/** Its input is part of a large value. It stays open while the run does, as retention counts from a workflow's end. */
export async function drayageStoredValue({ owner }: { owner: Owner; data: string }): Promise<void> {
  for (const since = Date.now(); ;) {
    await sleep(FIRST_WAIT_MS + backoffMs(Date.now() - since, LONGEST_WAIT_MS));
    const closed = await call('hasRunClosed', owner, 'See if the run has ended', PATIENT).catch((error: unknown) => {
      if (!endsRun(error)) throw error;
    });
    if (closed) return;
  }
}
