import * as s3 from '@aws-sdk/client-s3';
import { DrayageError } from '../operations/errors.js';
import { formatLocation, type Location } from '../operations/location.js';
import { mapSettling } from './map-settling.js';
import { explainingS3, PINNED_READ, type S3Session } from './s3-client.js';
import { MAX_PARTS, multipartUpload } from './s3-multipart.js';
import { getObject, headObject } from './s3-read.js';
import { writeObject } from './s3-write.js';
import type { UploadKeeper, WriteOptions } from './store.js';

export const LARGEST_SINGLE_COPY = 5 * 2 ** 30;
const PART_BYTES = 256 * 2 ** 20;
const SMALLEST_PART_BYTES = 5 * 2 ** 20;
const PARTS_AT_ONCE = 8;
/** Many objects up to this size fit in a worker's memory at once. */
export const SMALL_BYTES = 2 ** 19;

export interface CopySource extends Location {
  size: number;
  /** The copy fails with `SourceChanged` unless the object still has it. */
  etag: string;
  versionId?: string | undefined;
}

export interface CopyOptions {
  /** Fields of the new object that a copy never takes from its source: encryption, ACL and storage class. */
  s3?: WriteOptions['s3'];
  /** In place of the source's metadata and content headers. */
  replaced?: WriteOptions['s3'];
  multipartAbove?: number | undefined;
  keeper?: UploadKeeper | undefined;
}

/** With one client, the service copies. With two, which may not share an account or a host, the worker does. */
export interface CopyRoute {
  from: S3Session;
  to: S3Session;
}

/** As a signature spells it, which escapes five characters more than a URL must. */
export function encodeKey(key: string): string {
  const escaped = (mark: string): string => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(key)
    .replaceAll('%2F', '/')
    .replace(/[!'()*]/g, escaped);
}

export function copySourceOf({ bucket, key, versionId }: CopySource): string {
  return `${bucket}/${encodeKey(key)}${versionId ? `?versionId=${encodeURIComponent(versionId)}` : ''}`;
}

export function isSingleCall({ from, to }: CopyRoute, { size }: CopySource, { multipartAbove }: CopyOptions): boolean {
  return from.client === to.client && size <= (multipartAbove ?? LARGEST_SINGLE_COPY);
}

function pinnedSource(
  { from, to }: CopyRoute,
  source: CopySource,
): Pick<s3.CopyObjectRequest, 'CopySource' | 'CopySourceIfMatch' | 'ExpectedSourceBucketOwner' | 'RequestPayer'> {
  return {
    CopySource: copySourceOf(source),
    CopySourceIfMatch: source.etag,
    ExpectedSourceBucketOwner: from.access.ExpectedBucketOwner,
    RequestPayer: from.access.RequestPayer ?? to.access.RequestPayer,
  };
}

export function copyCommand(
  route: CopyRoute,
  source: CopySource,
  destination: Location,
  options: CopyOptions,
): s3.CopyObjectCommand {
  return new s3.CopyObjectCommand({
    ...options.replaced,
    ...options.s3,
    ...route.to.access,
    ...pinnedSource(route, source),
    Bucket: destination.bucket,
    Key: destination.key,
    MetadataDirective: options.replaced && 'REPLACE',
  });
}

export function explainingCopy(source: Location, destination: Location): (error: unknown) => never {
  return explainingS3(`copy ${formatLocation(source)} to ${formatLocation(destination)}`, PINNED_READ);
}

/** What CopyObject carries over by itself, and any other way of copying must be told. */
async function carriedOver(from: S3Session, source: CopySource, options: CopyOptions): Promise<WriteOptions['s3']> {
  const { bucket: Bucket, key: Key, versionId: VersionId } = source;
  const head = await headObject(from, source, VersionId);
  if (head?.ETag !== source.etag) {
    throw new DrayageError('SourceChanged', `${formatLocation(source)} changed while the run was copying it.`);
  }
  // HEAD does not always count the tags, and dropping them unseen could expose the copy to other lifecycle rules.
  const { TagSet = [] } = await from.client
    .send(new s3.GetObjectTaggingCommand({ ...from.access, Bucket, Key, VersionId }), from.sending)
    .catch((error: Error) => (error.name === 'NotImplemented' ? { TagSet: [] } : Promise.reject(error)))
    .catch(explainingS3(`read the tags of ${formatLocation(source)}`, PINNED_READ));
  const Tagging = TagSet.map((tag) => `${encodeURIComponent(tag.Key ?? '')}=${encodeURIComponent(tag.Value ?? '')}`);
  const { Metadata, ContentType, ContentEncoding, ContentLanguage, ContentDisposition, CacheControl, Expires } = head;
  const kept = { Metadata, ContentType, ContentEncoding, ContentLanguage, ContentDisposition, CacheControl, Expires };
  return { ...(options.replaced ?? kept), Tagging: Tagging.join('&') || undefined, ...options.s3 };
}

async function copyInParts(
  route: CopyRoute,
  source: CopySource,
  destination: Location,
  options: CopyOptions,
): Promise<void> {
  const { client, sending } = route.to;
  const wanted = Math.max(SMALLEST_PART_BYTES, Math.min(PART_BYTES, options.multipartAbove ?? Infinity));
  const partBytes = Math.max(wanted, Math.ceil(source.size / MAX_PARTS));
  const indexes = Array.from({ length: Math.ceil(source.size / partBytes) }, (_, index) => index);
  const properties = await carriedOver(route.from, source, options);
  await multipartUpload(route.to, destination, { keeper: options.keeper, s3: properties }, (upload) =>
    mapSettling(indexes, PARTS_AT_ONCE, async (index) => {
      const CopySourceRange = `bytes=${index * partBytes}-${Math.min(source.size, (index + 1) * partBytes) - 1}`;
      const request = { ...upload, ...pinnedSource(route, source), PartNumber: index + 1, CopySourceRange };
      const { CopyPartResult } = await client
        .send(new s3.UploadPartCopyCommand(request), sending)
        .catch(explainingCopy(source, destination));
      return { PartNumber: index + 1, ETag: CopyPartResult?.ETag };
    }),
  );
}

async function copyThroughWorker(
  { from, to }: CopyRoute,
  source: CopySource,
  destination: Location,
  options: CopyOptions,
): Promise<void> {
  const properties = await carriedOver(from, source, options);
  const stream = await getObject(from, source, source);
  const body = source.size <= SMALL_BYTES ? Buffer.concat(await stream.toArray()) : stream;
  await writeObject(to, destination, body, { s3: properties, expectedBytes: source.size, keeper: options.keeper });
}

/** Copies an object of any size with its metadata and tags, replacing whatever is at the destination. */
export async function copy(
  route: CopyRoute,
  source: CopySource,
  destination: Location,
  options: CopyOptions = {},
): Promise<void> {
  const { from, to } = route;
  if (from.client !== to.client) return copyThroughWorker(route, source, destination, options);
  if (!isSingleCall(route, source, options)) return copyInParts(route, source, destination, options);
  await to.client
    .send(copyCommand(route, source, destination, options), to.sending)
    .catch(explainingCopy(source, destination));
}
