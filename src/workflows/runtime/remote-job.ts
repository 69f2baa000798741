import { type ActivityOptions, CancellationScope, isCancellation, sleep } from '@temporalio/workflow';
import type { ActivityInput, ActivityResult, JobStatusName } from '../../activities/all.js';
import { toMs } from '../../operations/duration.js';
import type { JobStatus } from '../../operations/protocol.js';
import { backoffMs } from './backoff.js';
import { callByName, CREATE_TIMEOUT_MS, PATIENT } from './call.js';
import { endsRun, failure, rootFailure, withRemark } from './failure.js';
import { definePoll } from './poll.js';
import type { Run } from './run.js';

const MAX_SUBMISSIONS = 5;

export interface RemoteJob<Describe extends JobStatusName> {
  /** Names the job in messages, as in "the import into cocktails". */
  what: string;
  /** All that defines the job. It is hashed into the token, as services ignore changes under a known token. */
  request: unknown;
  /** Starts the job, or finds the one that this token started. Pass `options` on to the activity that does it. */
  start(token: string, options: ActivityOptions): Promise<ActivityInput<Describe>>;
  /** The activity that looks at the job once. */
  describe: Describe;
  /** Asks the service to stop the job, where it can. */
  cancel?(handle: ActivityInput<Describe>): Promise<unknown>;
  /** Whether the job has certainly had no effect and is worth submitting again, under a new token. */
  resubmit?(status: ActivityResult<Describe>): boolean;
  /** Running it again in a new run would do no harm, as with a lookup. */
  repeatable?: boolean;
  checkEvery: string;
  timeout: string;
}

interface Watch {
  what: string;
  describe: string;
  handle: unknown;
  status?: JobStatus;
}

const watchJob = definePoll<Watch>('job', async (watch) => {
  const status = await callByName<JobStatus>(watch.describe, watch.handle, `Check on ${watch.what}`, PATIENT);
  const progress = { phase: `Waiting for ${watch.what}`, done: 0, ...status.progress };
  return { state: { ...watch, status }, done: status.ended, progress };
});

/** Starts a job without waiting for it. A cancel waits for this step, or the job could run with nobody knowing of it. */
export async function startRemoteJob<Describe extends JobStatusName>(
  run: Run,
  job: RemoteJob<Describe>,
  submission = 1,
): Promise<ActivityInput<Describe>> {
  const token = run.token(job.describe, job.request, submission);
  run.phase(`Starting ${job.what}`);
  const scope = CancellationScope.current();
  if (scope.consideredCancelled) return scope.cancelRequested;
  const applied = run.mayHaveApplied;
  run.mayHaveApplied ||= !job.repeatable;
  try {
    return await CancellationScope.nonCancellable(() => job.start(token, { startToCloseTimeout: CREATE_TIMEOUT_MS }));
  } catch (error) {
    if (!endsRun(error)) throw error;
    // An earlier attempt may have been accepted, and lost its reply.
    const { nonRetryable, details } = rootFailure(error);
    const refusedAtOnce = nonRetryable && (details?.[1] as { attempt?: number } | undefined)?.attempt === 1;
    if (refusedAtOnce) run.mayHaveApplied = applied;
    if (!nonRetryable) throw withRemark(error, `Whether ${job.what} has started is unknown.`);

    throw error;
  }
}

/**
 * Starts a job once, waits for it on timers and returns its last status, which may be a failure.
 * On cancel or at the deadline it stops the job, if the service can, and waits for it to end.
 */
export async function runRemoteJob<Describe extends JobStatusName>(
  run: Run,
  job: RemoteJob<Describe>,
): Promise<ActivityResult<Describe>> {
  const since = Date.now();
  const deadline = since + toMs(job.timeout);
  const pace = { checkEveryMs: toMs(job.checkEvery), eager: true };
  const applied = run.mayHaveApplied;
  const noteEnd = (status: JobStatus | undefined): JobStatus | undefined => {
    if (status?.ended && !status.succeeded) run.mayHaveApplied = applied;
    return status;
  };
  for (let submission = 1; ; submission++) {
    const handle = await startRemoteJob(run, job, submission);
    const watch = { what: job.what, describe: job.describe, handle };
    const stop = (): Promise<JobStatus | undefined> =>
      CancellationScope.nonCancellable(async () => {
        if (!job.cancel) return undefined;
        await job.cancel(handle);
        return noteEnd((await watchJob(run, watch, pace)).state.status);
      });

    const { state, timedOut } = await watchJob(run, watch, { ...pace, deadline }).catch(async (error: unknown) => {
      if (!endsRun(error)) throw error;
      if (!isCancellation(error)) throw withRemark(error, `The outcome of ${job.what} is unknown; it may still run.`);
      const stopped = await stop();
      if (!stopped) run.phase(`The service cannot stop ${job.what}`);
      if (stopped?.succeeded) run.phase(`Too late to cancel: ${job.what} had finished`);

      throw error;
    });
    const status = (timedOut ? await stop() : noteEnd(state.status)) as
      (ActivityResult<Describe> & JobStatus) | undefined;
    // A job can finish while it is being stopped.
    if (!status || (timedOut && !status.succeeded)) {
      const fate = status ? 'It was stopped.' : 'The service cannot stop it.';
      throw failure('Timeout', `Gave up on ${job.what} after ${job.timeout}. ${fate}`);
    }
    if (status.succeeded || submission >= MAX_SUBMISSIONS || !job.resubmit?.(status)) return status;
    await sleep(backoffMs(Date.now() - since, pace.checkEveryMs));
  }
}
