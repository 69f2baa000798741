import type { Job, JobMetadata } from '@google-cloud/bigquery';
import { bigQueryClient } from '../../connections/google.js';
import { explainingGoogle, ignoringStatus } from '../../connections/google-errors.js';
import { type CleanupStatus, type JobStatus, shorten } from '../../operations/protocol.js';
import type { ActivityContext } from '../runtime/context.js';

const SHOWN_ERRORS = 5;
const LONGEST_ERROR = 1000;

export type JobConfiguration = NonNullable<JobMetadata['configuration']>;

export interface JobHandle {
  jobId: string;
  location: string;
  connection?: string | undefined;
}

export interface BigQueryJobStatus extends JobStatus {
  handle: JobHandle;
  /** Why it failed, as a code. */
  reason?: string | undefined;
  /** A job that succeeded lists the rows that it skipped. */
  errors: string[];
  rows: number;
  badRows: number;
}

async function jobOf({ jobId, location, connection }: JobHandle, context: ActivityContext): Promise<Job> {
  return (await bigQueryClient(context.connections, connection)).job(jobId, { location });
}

export async function findJob(handle: JobHandle, context: ActivityContext): Promise<JobMetadata | undefined> {
  const job = await jobOf(handle, context);
  const answer = await job
    .getMetadata()
    .catch(ignoringStatus(404))
    .catch(explainingGoogle(`check on job ${handle.jobId}`));
  return answer?.[0] as JobMetadata | undefined;
}

/** BigQuery runs a job id at most once, so an id that it knows is this run's own job. */
export async function startBigQueryJob(
  { handle, configuration }: { handle: JobHandle; configuration: JobConfiguration },
  context: ActivityContext,
): Promise<JobHandle> {
  const { jobId, location, connection } = handle;
  const client = await bigQueryClient(context.connections, connection);
  await client.createJob({ jobId, location, configuration }).catch(async (error: unknown) => {
    // Not only on a 409: the client also throws for a job that was accepted and has failed already.
    if (await findJob(handle, context)) return;
    explainingGoogle(`start job ${jobId}`, { 404: ['NotFound', (error as Error).message] })(error);
  });
  return handle;
}

export async function describeBigQueryJob(handle: JobHandle, context: ActivityContext): Promise<BigQueryJobStatus> {
  const found = await findJob(handle, context);
  if (!found) throw new Error(`BigQuery does not know job ${handle.jobId}.`);
  const { state = 'PENDING', errorResult, errors = [] } = found.status ?? {};
  const messages = [...(errorResult ? [errorResult] : []), ...errors].map(({ location, message = '' }) =>
    shorten(
      location?.startsWith('gs://') && !message.includes(location) ? `${location}: ${message}` : message,
      LONGEST_ERROR,
    ),
  );
  return {
    handle,
    ended: state === 'DONE',
    succeeded: state === 'DONE' && !errorResult,
    progress: { note: state.toLowerCase() },
    reason: errorResult?.reason,
    errors: [...new Set(messages)].slice(0, SHOWN_ERRORS),
    rows: Number(found.statistics?.load?.outputRows ?? 0),
    badRows: Number(found.statistics?.load?.badRecords ?? 0),
  };
}

/** Asks a job to stop, if it exists and is running. */
export async function stopBigQueryJob(handle: JobHandle, context: ActivityContext): Promise<CleanupStatus> {
  const found = await findJob(handle, context);
  if (!found || found.status?.state === 'DONE') return {};
  await (await jobOf(handle, context)).cancel().catch(explainingGoogle(`cancel job ${handle.jobId}`));
  return { waitingFor: `job ${handle.jobId} to end` };
}

/** The one cell of a query that has finished. */
export async function readBigQueryCell(handle: JobHandle, context: ActivityContext): Promise<{ value: string | null }> {
  const job = await jobOf(handle, context);
  const [[row = {}]] = await job.getQueryResults().catch(explainingGoogle(`read the result of job ${handle.jobId}`));
  return { value: Object.values(row as Record<string, string | null>)[0] ?? null };
}
