import { type ActivityOptions, CancellationScope } from '@temporalio/workflow';
import type { ActivityInput, ActivityResult } from '../../activities/all.js';
import type { JobRunHandle, JobRunStatus, Started } from '../../activities/jobs/job-run.js';
import { toMs } from '../../operations/duration.js';
import { type CleanupStatus, shorten } from '../../operations/protocol.js';
import { callByName, PATIENT, RETRY } from '../runtime/call.js';
import { failure } from '../runtime/failure.js';
import { definePoll } from '../runtime/poll.js';
import { runRemoteJob } from '../runtime/remote-job.js';
import type { Run } from '../runtime/run.js';

const LONGEST_MESSAGE = 4000;
// Glue's runs are found again by listing them, and one whose start call was cut off needs time to show there.
const START_RETRY = { ...RETRY, initialInterval: '5s' } as const;

/** Each has the activities `start<Kind>`, `describe<Kind>` and `stop<Kind>`. */
type Kind = 'GlueJobRun' | 'GlueWorkflowRun' | 'AthenaQuery' | 'EmrJob';

interface ManagedJob<Of extends Kind> extends Pick<JobRunHandle, 'owner' | 'connection'> {
  what: string;
  request: ActivityInput<`start${Of}`>['request'];
  checkEvery: string;
  timeout: string;
}

interface Attempt {
  kind: Kind;
  what: string;
  handle: JobRunHandle;
}

interface Starting extends Attempt {
  request: unknown;
  options: ActivityOptions;
}

const startWhenFree = definePoll<Starting>('job-slot', async (starting) => {
  const { kind, what, handle, request, options } = starting;
  const { id } = await CancellationScope.nonCancellable(() =>
    callByName<Started>(`start${kind}`, { handle, request }, `Start ${what}`, { ...options, retry: START_RETRY }),
  );
  const progress = id ? undefined : { phase: `Queueing for ${what}`, done: 0, note: 'too many concurrent runs' };
  return { state: { ...starting, handle: { ...handle, id } }, done: id !== undefined, progress };
});

// Asking once is not enough, as Glue may yet retry a run that has failed.
const stopForGood = definePoll<Attempt>('job-stop', async (attempt) => {
  const { kind, what, handle } = attempt;
  const { waitingFor } = await callByName<CleanupStatus>(`stop${kind}`, handle, `Stop ${what}`, PATIENT);
  return { state: attempt, done: !waitingFor, progress: { phase: `Stopping ${what}`, done: 0 } };
});

/** Runs a job once, queueing while its service is full, and fails unless it succeeds. The janitor stops it on terminate. */
export async function runManagedJob<Of extends Kind>(
  run: Run,
  kind: Of,
  job: ManagedJob<Of>,
): Promise<ActivityResult<`describe${Of}`>> {
  const { what, owner, connection, request, timeout } = job;
  const pace = { checkEveryMs: toMs(job.checkEvery), eager: true };
  const deadline = Date.now() + toMs(timeout);
  const watched = `the run of ${what}`;
  // The start cannot be cancelled, but a wait for a free slot must be.
  const queueing = new CancellationScope();

  const status: JobRunStatus = await runRemoteJob(run, {
    ...job,
    async start(token, options) {
      const handle = { owner, connection, token, since: Date.now() };
      await run.janitor.watch(watched, `stop${kind as Kind}`, handle);
      const starting = { kind, what, handle, request, options };
      const { state, timedOut } = await queueing.run(() => startWhenFree(run, starting, { ...pace, deadline }));
      if (timedOut) {
        run.mayHaveApplied = false;
        throw failure('Timeout', `Gave up on ${what} after ${timeout}. It never started: too many concurrent runs.`);
      }
      await run.janitor.watch(watched, `stop${kind as Kind}`, state.handle);
      return state.handle;
    },
    describe: `describe${kind as Kind}`,
    cancel: (handle) => stopForGood(run, { kind, what, handle }, pace),
    resubmit: ({ passing }) => passing === true,
  });
  await run.janitor.forget(watched);
  if (status.succeeded) return status as ActivityResult<`describe${Of}`>;
  const { id, state, message } = status;
  const reason = message ? `:\n${shorten(message, LONGEST_MESSAGE)}` : ', and gave no reason.';
  throw failure('JobFailed', `Run ${id} of ${what} ended ${state}${reason}`, { id, state });
}
