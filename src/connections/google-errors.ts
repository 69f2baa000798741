import { DrayageError } from '../operations/errors.js';

/** For each HTTP status that is permanent: the failure's `type`, and the message. */
export type PermanentStatuses = Record<number, readonly [type: string, message: string]>;

const NO_CREDENTIALS = /^(Could not load the default credentials|Unable to detect a Project Id)|^invalid_grant/;
// Google answers 403 both for a missing permission and for too high a rate.
const THROTTLED = /^(user)?rateLimitExceeded$/i;

export function googleStatus(error: unknown): number {
  const { code, status } = error as { code?: unknown; status?: unknown };
  return Number(code) || Number(status) || 0;
}

/** A `catch` handler that turns the given statuses into `undefined`. */
export function ignoringStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!statuses.includes(googleStatus(error))) throw error;
    return undefined;
  };
}

/** A `catch` handler that says what a failed call was `doing`, and makes the error permanent if no retry can help. */
export function explainingGoogle(doing: string, permanent: PermanentStatuses = {}): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof Error) || error instanceof DrayageError) throw error;
    // The address of an upload is a credential.
    const message = error.message.replace(/upload_id=[^\s&"]+/g, 'upload_id=[secret]');
    const refuse = (type: string, why: string): never => {
      throw new DrayageError(type, `Cannot ${doing}: ${why}`);
    };
    const status = googleStatus(error);
    const throttled = (error as { errors?: { reason?: string }[] }).errors?.some(({ reason = '' }) =>
      THROTTLED.test(reason),
    );
    if (NO_CREDENTIALS.test(message) || status === 401) {
      refuse('BadCredentials', `${message} Set GOOGLE_APPLICATION_CREDENTIALS, or name a \`google\` connection.`);
    }
    if (permanent[status]) refuse(...permanent[status]);
    if (status === 403 && !throttled) refuse('AccessDenied', message);
    if (status === 400) refuse('InvalidRequest', message);
    throw new Error(`Cannot ${doing}: ${message}`);
  };
}
