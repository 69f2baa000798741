import type { Readable } from 'node:stream';
import * as s3 from '@aws-sdk/client-s3';
import { httpStatus, ignoring } from '../connections/aws-errors.js';
import { formatLocation, type Location } from '../operations/location.js';
import { decodeListedKey, explainingS3, PINNED_READ, type S3Session } from './s3-client.js';
import type { ReadOptions, StoredObject } from './store.js';

export interface ListingPage {
  objects: StoredObject[];
  /** With a delimiter: the keys that hold it, cut after it. */
  prefixes: string[];
}

export async function* listPages(
  { client, access, sending }: S3Session,
  prefix: Location,
  { after, delimiter }: { after?: string | undefined; delimiter?: string | undefined },
): AsyncIterable<ListingPage> {
  const request = { ...access, Bucket: prefix.bucket, Prefix: prefix.key, Delimiter: delimiter };
  let ContinuationToken: string | undefined;
  do {
    const from = ContinuationToken ? { ContinuationToken } : { StartAfter: after };
    const page = await client
      .send(new s3.ListObjectsV2Command({ ...request, ...from, EncodingType: 'url' }), sending)
      .catch(explainingS3(`list ${formatLocation(prefix)}`));
    yield {
      objects: (page.Contents ?? []).map((object) => ({
        ...prefix,
        key: decodeListedKey(object.Key ?? '', page.EncodingType),
        size: object.Size ?? 0,
        etag: object.ETag ?? '',
        modified: object.LastModified ?? new Date(0),
      })),
      prefixes: (page.CommonPrefixes ?? []).map(({ Prefix = '' }) => decodeListedKey(Prefix, page.EncodingType)),
    };
    ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
  } while (ContinuationToken);
}

/** Undefined if the bucket exists and the object does not. */
export async function headObject(
  { client, access, sending }: S3Session,
  location: Location,
  VersionId?: string,
): Promise<s3.HeadObjectOutput | undefined> {
  const { bucket: Bucket, key: Key } = location;
  const explain = explainingS3(`read ${formatLocation(location)}`);
  try {
    return await client.send(new s3.HeadObjectCommand({ ...access, Bucket, Key, VersionId }), sending);
  } catch (error) {
    // 405 is the answer for a version that is a delete marker.
    if (httpStatus(error) !== 404 && !(VersionId && httpStatus(error) === 405)) explain(error);
  }
  // HEAD gives the same 404 for a missing bucket.
  await client
    .send(new s3.ListObjectsV2Command({ ...access, Bucket, Prefix: Key, MaxKeys: 1, EncodingType: 'url' }), sending)
    .catch(ignoring('AccessDenied'))
    .catch(explain);
  return undefined;
}

export async function getObject(
  { client, access, sending }: S3Session,
  location: Location,
  { etag, range, versionId }: ReadOptions & { versionId?: string | undefined },
): Promise<Readable> {
  const Range = range && `bytes=${range.start}-${range.end}`;
  const request = { ...access, Bucket: location.bucket, Key: location.key, VersionId: versionId, IfMatch: etag, Range };
  const { Body } = await client
    .send(new s3.GetObjectCommand(request), sending)
    .catch(explainingS3(`read ${formatLocation(location)}`, etag ? PINNED_READ : {}));
  return Body as Readable;
}
