import * as s3 from '@aws-sdk/client-s3';
import pMap from 'p-map';
import { errorCode, httpStatus } from '../connections/aws-errors.js';
import { DrayageError } from '../operations/errors.js';
import { formatLocation, type Location } from '../operations/location.js';
import type { KeyFailure } from '../operations/s3-outcomes.js';
import { decodeListedKey, explainingS3, type S3Session } from './s3-client.js';
import { abortUpload } from './s3-multipart.js';

const DELETE_BATCH = 1000;
const SINGLE_CALLS_AT_ONCE = 16;
// oxlint-disable-next-line no-control-regex -- XML cannot carry these, so such a key cannot be in a batch.
const NOT_XML = /[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/;
const PASSING = new Set(['InternalError', 'SlowDown', 'ServiceUnavailable', 'OperationAborted']);

type Doomed = Location & { versionId?: string | undefined };

async function deleteOne({ client, access, sending }: S3Session, object: Doomed): Promise<KeyFailure[]> {
  const request = { ...access, Bucket: object.bucket, Key: object.key, VersionId: object.versionId };
  try {
    await client.send(new s3.DeleteObjectCommand(request), sending);
    return [];
  } catch (error) {
    if (httpStatus(error) !== 403) explainingS3(`delete ${formatLocation(object)}`)(error);
    return [{ url: formatLocation(object), code: errorCode(error), reason: (error as Error).message }];
  }
}

async function deleteBatch(session: S3Session, bucket: string, batch: Doomed[]): Promise<KeyFailure[]> {
  const Delete = { Quiet: true, Objects: batch.map(({ key, versionId }) => ({ Key: key, VersionId: versionId })) };
  const { Errors = [] } = await session.client
    .send(new s3.DeleteObjectsCommand({ ...session.access, Bucket: bucket, Delete }), session.sending)
    .catch(explainingS3(`delete from s3://${bucket}`));
  return Errors.map(({ Key, Code = '', Message = '' }) => ({
    url: `s3://${bucket}/${Key}`,
    code: Code,
    reason: Message,
  }));
}

/** Deletes objects of one bucket, and returns those that were refused for good. A passing fault is thrown. */
export async function deleteAll(session: S3Session, objects: Doomed[]): Promise<KeyFailure[]> {
  const odd = objects.filter(({ key }) => NOT_XML.test(key));
  const plain = objects.filter(({ key }) => !NOT_XML.test(key));
  const singly = await pMap(odd, (object) => deleteOne(session, object), { concurrency: SINGLE_CALLS_AT_ONCE });
  const failures = singly.flat();
  while (plain[0]) failures.push(...(await deleteBatch(session, plain[0].bucket, plain.splice(0, DELETE_BATCH))));
  const passing = failures.find(({ code }) => PASSING.has(code));
  if (passing) throw new Error(`Cannot delete ${passing.url}: ${passing.reason}`);
  return failures;
}

export async function deleteOrFail(session: S3Session, objects: Doomed[]): Promise<void> {
  const [failed] = await deleteAll(session, objects);
  if (!failed) return;
  const type = failed.code === 'AccessDenied' ? 'AccessDenied' : 'DeleteFailed';
  throw new DrayageError(type, `Cannot delete ${failed.url}: ${failed.reason} (${failed.code})`);
}

/** Removes the objects, old versions, delete markers and unfinished uploads under a folder. */
export async function purge(session: S3Session, folder: Location): Promise<void> {
  const { client, access, sending } = session;
  const request = { ...access, Bucket: folder.bucket, Prefix: folder.key, EncodingType: 'url' as const };
  const explain = explainingS3(`empty ${formatLocation(folder)}`);
  // Each round deletes what it lists, so the next one starts from the top again.
  for (let more = true; more;) {
    const page = await client.send(new s3.ListMultipartUploadsCommand(request), sending).catch(explain);
    await pMap(
      page.Uploads ?? [],
      ({ Key = '', UploadId = '' }) =>
        abortUpload(session, { ...folder, key: decodeListedKey(Key, page.EncodingType) }, UploadId),
      { concurrency: SINGLE_CALLS_AT_ONCE },
    );
    more = page.IsTruncated === true;
  }
  for (let more = true; more;) {
    const page = await client.send(new s3.ListObjectVersionsCommand(request), sending).catch(explain);
    await deleteOrFail(
      session,
      [...(page.Versions ?? []), ...(page.DeleteMarkers ?? [])].map(({ Key = '', VersionId }) => ({
        ...folder,
        key: decodeListedKey(Key, page.EncodingType),
        versionId: VersionId,
      })),
    );
    more = page.IsTruncated === true;
  }
}
