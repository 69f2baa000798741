// What the activities of every managed service agree on with `workflows/jobs/managed-job.ts`.
import { ignoringFailure } from '../../operations/errors.js';
import type { CleanupStatus, JobStatus } from '../../operations/protocol.js';
import type { ActivityContext } from '../runtime/context.js';

const CLOCK_SKEW_MS = 15 * 60_000;

/** One run of a job, which may not have started yet. */
export interface JobRunHandle {
  /** What it runs in: the job, workflow, workgroup or application. */
  owner: string;
  connection?: string | undefined;
  token: string;
  /** When it was first asked for. */
  since: number;
  id?: string | undefined;
}

export interface JobStart<Request> {
  handle: JobRunHandle;
  request: Request;
}

/** Without an `id`, the service is at its limit of concurrent runs and has started nothing. */
export interface Started {
  id?: string | undefined;
}

export interface JobRunStatus extends JobStatus {
  id: string;
  state: string;
  /** The service's own words for a failure. */
  message?: string | undefined;
  /** It failed with no effect, and another try may succeed. */
  passing?: boolean | undefined;
}

/** No run of this handle can be older, by the service's clock. */
export function earliestStart({ since }: JobRunHandle): Date {
  return new Date(since - CLOCK_SKEW_MS);
}

/** How one service finds, describes and stops a run. */
interface Stopping {
  /** The id of the run that the handle's token started, if any did. */
  find?: (handle: JobRunHandle, context: ActivityContext) => Promise<string | undefined>;
  describe: (handle: JobRunHandle, context: ActivityContext) => Promise<JobRunStatus>;
  askToStop: (handle: JobRunHandle, status: JobRunStatus, context: ActivityContext) => Promise<unknown>;
}

/** A cleanup that stops a run, if it has started and not ended, and then waits for its end. */
export function stopping({
  find,
  describe,
  askToStop,
}: Stopping): (handle: JobRunHandle, context: ActivityContext) => Promise<CleanupStatus> {
  return async (handle, context) => {
    const gone = ignoringFailure('JobNotFound');
    const id = handle.id ?? (await find?.(handle, context).catch(gone));
    const status = id === undefined ? undefined : await describe({ ...handle, id }, context).catch(gone);
    if (!status || status.ended) return {};
    if (!/^(STOPPING|CANCELLING)$/.test(status.state)) await askToStop(handle, status, context);
    return { waitingFor: `run ${status.id} to stop` };
  };
}
