import type { Glue } from '@aws-sdk/client-glue';
import { explaining } from '../../connections/aws-errors.js';
import type { ActivityContext } from '../runtime/context.js';
import { earliestStart, type JobRunHandle } from './job-run.js';

/** Glue has no idempotency token, so each run carries ours, as an argument or a run property. */
export const MARKER = '--drayage_run';

/** A start call must go without `retries`: the SDK would repeat one whose answer was lost. */
export function glueClient(
  { connection }: { connection?: string | undefined },
  { connections }: ActivityContext,
  { retries = true } = {},
): Promise<Glue> {
  return connections.aws(`glue ${retries}`, connection, async (settings) => {
    const sdk = await import('@aws-sdk/client-glue');
    return new sdk.Glue({ ...settings, ...(!retries && { maxAttempts: 1 }) });
  });
}

export function explainingGlue(doing: string): (error: unknown) => never {
  return (error) => {
    const { message } = error as Error;
    return explaining(doing, {
      EntityNotFoundException: ['JobNotFound', message],
      InvalidInputException: ['InvalidRequest', message],
    })(error);
  };
}

/** The runs that could be this handle's. Glue lists the newest first. */
export async function recentRuns<Run extends { StartedOn?: Date | undefined }>(
  handle: JobRunHandle,
  readPage: (token: string | undefined) => Promise<[runs: Run[] | undefined, next: string | undefined]>,
): Promise<Run[]> {
  const runs: Run[] = [];
  for (let token: string | undefined; ;) {
    const [page = [], next] = await readPage(token);
    runs.push(...page);
    const oldest = page.at(-1)?.StartedOn;
    if (!next || (oldest && oldest < earliestStart(handle))) return runs;
    token = next;
  }
}
