import { S3Client } from '@aws-sdk/client-s3';
import { explainAwsError, httpStatus, type PermanentErrors } from '../connections/aws-errors.js';
import type { Connections } from '../connections/connections.js';
import type { StoreAccess } from './store.js';

export function s3Client(connections: Connections, connection: string | undefined): Promise<S3Client> {
  return connections.aws('s3', connection, (settings) => {
    const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3 } = process.env;
    return new S3Client({
      ...settings,
      forcePathStyle: Boolean(settings.endpoint || AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL),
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

const CHANGED = ['SourceChanged', 'it changed while the run was reading it. Run again once it has settled.'] as const;

const PERMANENT: PermanentErrors = {
  NoSuchBucket: ['BucketNotFound', 'the bucket does not exist.'],
  InvalidBucketName: ['BucketNotFound', 'that is not a valid bucket name.'],
  NoSuchKey: ['ObjectNotFound', 'there is no such object.'],
  PreconditionFailed: CHANGED,
  InvalidObjectState: ['ObjectArchived', 'it is archived. Restore it first.'],
  KeyTooLongError: ['InvalidRequest', 'a key may have at most 1,024 bytes.'],
};

/** A read that is pinned to an ETag: an object that has gone has changed too. */
export const PINNED_READ: PermanentErrors = { NoSuchKey: CHANGED };

/** A `catch` handler for S3 calls; see `explainAwsError`. */
export function explainingS3(doing: string, permanent?: PermanentErrors): (error: unknown) => never {
  return (error) => {
    // Answers to HEAD have no body, so the status is all there is.
    if (httpStatus(error) === 403 && /^(403|Unknown)/.test((error as Error).name)) (error as Error).name = 'Forbidden';
    throw explainAwsError(error, doing, { ...PERMANENT, ...permanent });
  };
}
