import { ApplicationFailure, Context } from '@temporalio/activity';
import { errorCode, hasStaleCredentials } from '../../connections/aws-errors.js';
import { DrayageError } from '../../operations/errors.js';
import type { ActivityContext } from './context.js';

const HEARTBEAT_MS = 500;
// A credential service can hiccup, but a worker with no credentials should say so in seconds.
const ATTEMPTS_WITHOUT_CREDENTIALS = 3;

export type WorkerResources = Omit<ActivityContext, 'signal' | 'lastCheckpoint' | 'checkpoint'>;

function toFailure(error: unknown, { connections }: WorkerResources, attempt: number): ApplicationFailure {
  const scrub = (text: string): string => connections.secrets.scrub(text);
  if (error instanceof ApplicationFailure) return error;
  if (error instanceof DrayageError) {
    const details = [JSON.parse(scrub(JSON.stringify(error.details ?? {}))), { attempt }];
    return ApplicationFailure.create({ type: error.type, message: scrub(error.message), details, nonRetryable: true });
  }
  if (errorCode(error) === 'CredentialsProviderError') {
    const advice = 'Give the worker AWS credentials (AWS_PROFILE, keys or a role), or name a `connection`.';
    const message = scrub(`${(error as Error).message}. ${advice}`);
    const nonRetryable = attempt >= ATTEMPTS_WITHOUT_CREDENTIALS;
    return ApplicationFailure.create({ type: 'NoCredentials', message, nonRetryable });
  }
  if (hasStaleCredentials(error)) connections.refresh();
  // Built anew, so that no cause or property of a library's error carries a secret into history.
  const { name, message, stack } = error instanceof Error ? error : new Error(String(error));
  const failure = ApplicationFailure.create({ type: name, message: scrub(message) });
  failure.stack = stack && scrub(stack);
  return failure;
}

/** Makes a Temporal activity of one of ours: it heartbeats, and its errors become scrubbed failures. */
export function wrapActivity(
  activity: (input: never, context: ActivityContext) => unknown,
  resources: Promise<WorkerResources>,
): (input: unknown) => Promise<unknown> {
  return async (input) => {
    const temporal = Context.current();
    const { heartbeatDetails: lastCheckpoint, heartbeatTimeoutMs, attempt, isLocal } = temporal.info;
    const stale = new AbortController();
    const signal = AbortSignal.any([temporal.cancellationSignal, stale.signal]);
    const shared = await resources;
    let position: unknown = lastCheckpoint;
    let beatAt = Date.now();
    const beat = (): void => {
      // After a pause this long another worker has the step, and the run may even have cleaned up. Waiting to be
      // told so would leave a second in which to write.
      if (Date.now() - beatAt > (heartbeatTimeoutMs || Infinity)) stale.abort(new Error('The worker was paused.'));
      beatAt = Date.now();
      temporal.heartbeat(position);
    };
    const beating = isLocal ? undefined : setInterval(beat, HEARTBEAT_MS);
    const checkpoint = (reached: unknown): void => temporal.heartbeat((position = reached));
    try {
      return await activity(input as never, { ...shared, signal, lastCheckpoint, checkpoint });
    } catch (error) {
      throw signal.aborted ? signal.reason : toFailure(error, shared, attempt);
    } finally {
      clearInterval(beating);
    }
  };
}
