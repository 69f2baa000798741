import type { ActivityOptions } from '@temporalio/workflow';
import type { BigQueryJobStatus, JobHandle } from '../../activities/google/jobs.js';
import { call } from '../runtime/call.js';
import { failure } from '../runtime/failure.js';
import { type RemoteJob, runRemoteJob } from '../runtime/remote-job.js';
import type { Run } from '../runtime/run.js';

// A job that failed has changed nothing, and for these reasons BigQuery advises a new one.
const PASSING = /^(backendError|internalError|jobBackendError|jobInternalError|rateLimitExceeded)$/;
const FAILURE_TYPES: Record<string, string> = { duplicate: 'TableNotEmpty', accessDenied: 'AccessDenied' };

type BigQueryJob = Omit<JobHandle, 'jobId'> &
  Pick<RemoteJob<'describeBigQueryJob'>, 'what' | 'request' | 'repeatable' | 'checkEvery' | 'timeout'> & {
    start(handle: JobHandle, options: ActivityOptions): Promise<JobHandle>;
  };

/** Runs a job once, under an id that derives from the run. DONE with an error is a failure. */
export async function runBigQueryJob(run: Run, job: BigQueryJob): Promise<BigQueryJobStatus> {
  const { what, location, connection } = job;
  const status = await runRemoteJob(run, {
    ...job,
    async start(token, options) {
      const handle = { jobId: `drayage_${token}`, location, connection };
      await run.janitor.watch(what, 'stopBigQueryJob', handle);
      return job.start(handle, options);
    },
    describe: 'describeBigQueryJob',
    cancel: (handle) => call('stopBigQueryJob', handle, `Cancel ${what}`),
    resubmit: ({ reason = '' }) => PASSING.test(reason),
  });
  await run.janitor.forget(what);
  if (status.succeeded) return status;
  const { reason = '', errors, handle } = status;
  const message = [`BigQuery did not finish ${what}, and changed nothing:`, ...errors].join('\n');
  throw failure(FAILURE_TYPES[reason] ?? 'JobFailed', message, { jobId: handle.jobId, reason });
}
