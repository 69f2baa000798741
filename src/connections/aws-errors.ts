import { DrayageError } from '../operations/errors.js';

/** For each error code that is permanent: the failure's `type`, and the message. */
export type PermanentErrors = Record<string, readonly [type: string, message: string]>;

const STALE_CREDENTIALS = new Set(['ExpiredToken', 'ExpiredTokenException', 'RequestExpired', 'TokenRefreshRequired']);
const DENIED = new Set(['AccessDenied', 'AccessDeniedException', 'AllAccessDisabled', 'Forbidden']);
const BAD_CREDENTIALS = new Set([
  'InvalidAccessKeyId',
  'InvalidClientTokenId',
  'SignatureDoesNotMatch',
  'UnrecognizedClientException',
]);

export function errorCode(error: unknown): string {
  return error instanceof Error ? error.name : '';
}

export function httpStatus(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
}

export function hasStaleCredentials(error: unknown): boolean {
  // An answer to HEAD has no body to name its error, and an expired token is the usual cause of its 400.
  return STALE_CREDENTIALS.has(errorCode(error)) || (httpStatus(error) === 400 && errorCode(error) === 'Unknown');
}

/** A `catch` handler that turns the given error codes into `undefined`. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(errorCode(error))) throw error;
    return undefined;
  };
}

/**
 * Says what a failed AWS call was `doing` (as in "read s3://a/b"), and makes the error permanent if the service's
 * table lists it or no service could get past it. Anything else is retried.
 */
export function explainAwsError(error: unknown, doing: string, permanent: PermanentErrors = {}): unknown {
  if (!(error instanceof Error) || error instanceof DrayageError) return error;
  const { name, message } = error;
  const refuse = (type: string, why: string): DrayageError => new DrayageError(type, `Cannot ${doing}: ${why}`);
  if (Object.hasOwn(permanent, name) && permanent[name]) return refuse(...permanent[name]);
  if (DENIED.has(name)) return refuse('AccessDenied', `access is denied (${message}). Check the worker's permissions.`);
  if (BAD_CREDENTIALS.has(name)) return refuse('BadCredentials', `AWS does not accept the credentials (${name}).`);
  if (name === 'ValidationException') return refuse('InvalidRequest', message);
  if (message === 'Region is missing') {
    return refuse('NoRegion', "no AWS region is set. Set AWS_REGION for the worker, or the connection's `region`.");
  }
  error.message = `Cannot ${doing}: ${message || (error as NodeJS.ErrnoException).code}`;
  return error;
}

/** `explainAwsError` as a `catch` handler. */
export function explaining(doing: string, permanent?: PermanentErrors): (error: unknown) => never {
  return (error) => {
    throw explainAwsError(error, doing, permanent);
  };
}
