import * as s3 from '@aws-sdk/client-s3';
import { errorCode, ignoring } from '../connections/aws-errors.js';
import { formatLocation, type Location } from '../operations/location.js';
import { explainingS3, type S3Session } from './s3-client.js';
import { objectExists, type WriteOptions } from './store.js';

export const MAX_PARTS = 10_000;

/** The fields that name an upload in each of its calls. */
export type UploadRef = S3Session['access'] & { Bucket: string; Key: string; UploadId: string };

/** A `catch` handler for the call that makes an object appear. */
export function explainingWrite(location: Location): (error: unknown) => never {
  return (error) => {
    if (errorCode(error) === 'PreconditionFailed') throw objectExists(location);
    return explainingS3(`write ${formatLocation(location)}`)(error);
  };
}

/** Takes no abort signal: it is what a cancelled write ends with. */
export async function abortUpload({ client, access }: S3Session, location: Location, UploadId: string): Promise<void> {
  await client
    .send(new s3.AbortMultipartUploadCommand({ ...access, Bucket: location.bucket, Key: location.key, UploadId }))
    .catch(ignoring('NoSuchUpload'))
    .catch(explainingS3(`abort the upload to ${formatLocation(location)}`));
}

/** Opens or resumes an upload, and completes it with what `sendParts` returns. That must leave no part in flight. */
export async function multipartUpload(
  session: S3Session,
  location: Location,
  { keeper, createOnly, s3: properties }: Pick<WriteOptions, 'keeper' | 'createOnly' | 's3'>,
  sendParts: (upload: UploadRef) => Promise<s3.CompletedPart[]>,
): Promise<s3.CompleteMultipartUploadOutput> {
  const { client, access, sending } = session;
  const target = { ...access, Bucket: location.bucket, Key: location.key };
  const explain = explainingWrite(location);
  sending.abortSignal.throwIfAborted();
  // Never cut short: an upload whose id did not arrive could not be removed.
  const { UploadId = '' } = keeper?.resume
    ? { UploadId: keeper.resume.uploadId }
    : await client.send(new s3.CreateMultipartUploadCommand({ ...properties, ...target })).catch(explain);
  try {
    await keeper?.opened(UploadId);
    const upload = { ...target, UploadId };
    const Parts = await sendParts(upload);
    const request = { ...upload, MultipartUpload: { Parts }, IfNoneMatch: createOnly ? '*' : undefined };
    return await client.send(new s3.CompleteMultipartUploadCommand(request), sending).catch(explain);
  } catch (error) {
    // The first failure is the one to report.
    if (!keeper) await abortUpload(session, location, UploadId).catch(() => undefined);
    throw error;
  }
}
