import { setMaxListeners } from 'node:events';
import { S3Client } from '@aws-sdk/client-s3';
import { errorCode, explainAwsError, httpStatus, type PermanentErrors } from '../connections/aws-errors.js';
import { hasOwnEndpoint } from '../connections/aws.js';
import type { Connections } from '../connections/connections.js';
import type { StoreContext } from './open-store.js';
import type { StoreAccess } from './store.js';

export function s3Client(connections: Connections, connection: string | undefined, region?: string): Promise<S3Client> {
  return connections.aws(`s3${region ?? ''}`, connection, (settings) => {
    return new S3Client({
      ...settings,
      region: region ?? settings.region,
      forcePathStyle: hasOwnEndpoint(connections.awsConnection(connection), 'S3'),
      followRegionRedirects: true,
    });
  });
}

export interface AccessParams {
  ExpectedBucketOwner?: string | undefined;
  RequestPayer?: 'requester' | undefined;
}

export function accessParams({ bucketOwner, requesterPays }: StoreAccess): AccessParams {
  return { ExpectedBucketOwner: bucketOwner, RequestPayer: requesterPays ? 'requester' : undefined };
}

/** What every call to a bucket needs. */
export interface S3Session {
  client: S3Client;
  access: AccessParams;
  sending: { abortSignal: AbortSignal };
}

export async function openS3(access: StoreAccess, { connections, signal }: StoreContext): Promise<S3Session> {
  const client = await s3Client(connections, access.connection);
  // Every call in flight listens to it.
  setMaxListeners(0, signal);
  return { client, access: accessParams(access), sending: { abortSignal: signal } };
}

/** Keys are listed URL-encoded, as XML cannot carry every character that a key can. */
export function decodeListedKey(key: string, encoding: string | undefined): string {
  return encoding === 'url' ? decodeURIComponent(key.replaceAll('+', ' ')) : key;
}

const CHANGED = ['SourceChanged', 'it changed while the run was reading it. Run again once it has settled.'] as const;

const PERMANENT: PermanentErrors = {
  NoSuchBucket: ['BucketNotFound', 'the bucket does not exist.'],
  InvalidBucketName: ['BucketNotFound', 'that is not a valid bucket name.'],
  NoSuchKey: ['ObjectNotFound', 'there is no such object.'],
  NoSuchVersion: ['ObjectNotFound', 'there is no such version.'],
  PreconditionFailed: CHANGED,
  AccessControlListNotSupported: ['InvalidRequest', 'the bucket has ACLs turned off. Leave `acl` out.'],
  InvalidObjectState: ['ObjectArchived', 'it is archived. Restore it first.'],
  KeyTooLongError: ['InvalidRequest', 'a key may have at most 1,024 bytes.'],
};

// Answers that blame the request, although the same request may well succeed later.
const PASSING =
  /^(RequestTimeout|RequestTimeTooSkewed|OperationAborted|ConditionalRequestConflict|NoSuchUpload|InvalidPart|BadDigest|IncompleteBody|SlowDown|Unknown.*|\d+|.*Thrott.*|.*Token.*|RequestExpired)$/;

function isRefusal(error: unknown): error is Error {
  return [400, 404, 405, 409, 411, 501].includes(httpStatus(error) ?? 0) && !PASSING.test(errorCode(error));
}

/** A read that is pinned to an ETag: an object that has gone has changed too. */
export const PINNED_READ: PermanentErrors = { NoSuchKey: CHANGED };

/** A `catch` handler for S3 calls; see `explainAwsError`. */
export function explainingS3(doing: string, permanent?: PermanentErrors): (error: unknown) => never {
  return (error) => {
    // Answers to HEAD have no body, so the status is all there is.
    if (httpStatus(error) === 403 && /^(403|Unknown)/.test((error as Error).name)) (error as Error).name = 'Forbidden';
    const refusal: PermanentErrors = isRefusal(error)
      ? { [error.name]: ['InvalidRequest', `${error.message} (${error.name})`] }
      : {};
    throw explainAwsError(error, doing, { ...refusal, ...PERMANENT, ...permanent });
  };
}
