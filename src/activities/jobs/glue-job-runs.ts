import type { JobRun, WorkerType } from '@aws-sdk/client-glue';
import { ignoring } from '../../connections/aws-errors.js';
import type { Checked } from '../../operations/catalogue.js';
import { toMinutes } from '../../operations/job-fields.js';
import type { ActivityContext } from '../runtime/context.js';
import { explainingGlue, glueClient, MARKER, recentRuns } from './glue-client.js';
import { type JobRunHandle, type JobRunStatus, type JobStart, type Started, stopping } from './job-run.js';

const ENDED = new Set(['SUCCEEDED', 'FAILED', 'STOPPED', 'TIMEOUT', 'ERROR', 'EXPIRED']);
const RETRIED = new Set(['FAILED', 'ERROR']);
// Nothing says that Glue will retry a run, so one that it may retry is given this long.
const RETRY_APPEARS_MS = 3 * 60_000;

type Request = Pick<Checked<'runGlueJob'>, 'arguments' | 'workerType' | 'workers' | 'executionClass' | 'jobTimeout'>;

async function runsOf(handle: JobRunHandle, context: ActivityContext): Promise<JobRun[]> {
  const glue = await glueClient(handle, context);
  return recentRuns(handle, async (NextToken) => {
    const page = await glue
      .getJobRuns({ JobName: handle.owner, MaxResults: 200, NextToken }, { abortSignal: context.signal })
      .catch(explainingGlue(`list the runs of Glue job ${handle.owner}`));
    return [page.JobRuns, page.NextToken];
  });
}

async function findMarked(handle: JobRunHandle, context: ActivityContext): Promise<string | undefined> {
  return (await runsOf(handle, context)).findLast((run) => run.Arguments?.[MARKER] === handle.token)?.Id;
}

export async function startGlueJobRun(
  { handle, request }: JobStart<Request>,
  context: ActivityContext,
): Promise<Started> {
  const id = await findMarked(handle, context);
  if (id) return { id };
  const glue = await glueClient(handle, context, { retries: false });
  const run = {
    JobName: handle.owner,
    Arguments: { ...request.arguments, [MARKER]: handle.token },
    WorkerType: request.workerType as WorkerType | undefined,
    NumberOfWorkers: request.workers,
    ExecutionClass: request.executionClass,
    Timeout: toMinutes(request.jobTimeout),
  };
  const started = await glue
    .startJobRun(run, { abortSignal: context.signal })
    .catch(ignoring('ConcurrentRunsExceededException', 'ResourceNumberLimitExceededException'))
    .catch(explainingGlue(`start Glue job ${handle.owner}`));
  return { id: started?.JobRunId };
}

/** Looks at the run or, where Glue has retried it under a new id, at the latest retry. */
export async function describeGlueJobRun(
  handle: JobRunHandle,
  context: ActivityContext,
): Promise<JobRunStatus & { executionSeconds?: number | undefined }> {
  const { owner: JobName, id = '' } = handle;
  const glue = await glueClient(handle, context);
  const sending = { abortSignal: context.signal };
  const failed = explainingGlue(`check on run ${id} of Glue job ${JobName}`);
  const { JobRun: run = {} } = await glue.getJobRun({ JobName, RunId: id }, sending).catch(failed);
  const { JobRunState: state = 'STARTING', Attempt = 0, CompletedOn = run.LastModifiedOn } = run;
  let awaitsRetry = false;
  if (RETRIED.has(state) && Attempt < ((await glue.getJob({ JobName }, sending).catch(failed)).Job?.MaxRetries ?? 0)) {
    const retry = (await runsOf(handle, context)).find(({ PreviousRunId }) => PreviousRunId === id);
    if (retry) return describeGlueJobRun({ ...handle, id: retry.Id }, context);
    awaitsRetry = Date.now() - (CompletedOn?.getTime() ?? 0) < RETRY_APPEARS_MS;
  }
  return {
    id,
    state,
    ended: ENDED.has(state) && !awaitsRetry,
    succeeded: state === 'SUCCEEDED',
    message: run.ErrorMessage ?? run.StateDetail,
    progress: { note: awaitsRetry ? 'failed, and Glue may retry it' : state.toLowerCase() },
    executionSeconds: run.ExecutionTime,
  };
}

export const stopGlueJobRun = stopping({
  find: findMarked,
  describe: describeGlueJobRun,
  async askToStop(handle, { id, state }, context) {
    if (ENDED.has(state)) return;
    const glue = await glueClient(handle, context);
    const { Errors: [refusal] = [] } = await glue
      .batchStopJobRun({ JobName: handle.owner, JobRunIds: [id] }, { abortSignal: context.signal })
      .catch(explainingGlue(`stop run ${id} of Glue job ${handle.owner}`));
    // The run may have ended meanwhile, which the next attempt sees.
    if (refusal) throw new Error(`Glue did not stop run ${id}: ${refusal.ErrorDetail?.ErrorMessage}`);
  },
});
