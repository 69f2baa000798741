import type { Readable } from 'node:stream';
import * as s3 from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { httpStatus, ignoring } from '../connections/aws-errors.js';
import { DrayageError } from '../operations/errors.js';
import { formatLocation, type Location } from '../operations/location.js';
import type { StoreContext } from './open-store.js';
import { type AccessParams, accessParams, explainingS3, PINNED_READ, s3Client } from './s3-client.js';
import type { ObjectStore, ReadOptions, StoreAccess, StoredObject, WriteOptions } from './store.js';

const DELETE_BATCH = 1000;
const PART_BYTES = 16 * 2 ** 20;

/** Keys are listed URL-encoded, as XML cannot carry every character that a key can. */
export function decodeListedKey(key: string, encoding: string | undefined): string {
  return encoding === 'url' ? decodeURIComponent(key.replaceAll('+', ' ')) : key;
}

class S3Store implements ObjectStore {
  constructor(
    private readonly client: s3.S3Client,
    private readonly access: AccessParams,
    private readonly sending: { abortSignal: AbortSignal },
  ) {}

  async *list(prefix: Location, after?: string): AsyncIterable<StoredObject[]> {
    const request = { ...this.access, Bucket: prefix.bucket, Prefix: prefix.key, EncodingType: 'url' as const };
    let ContinuationToken: string | undefined;
    do {
      const from = ContinuationToken ? { ContinuationToken } : { StartAfter: after };
      const page = await this.client
        .send(new s3.ListObjectsV2Command({ ...request, ...from }), this.sending)
        .catch(explainingS3(`list ${formatLocation(prefix)}`));
      yield (page.Contents ?? []).map((object) => ({
        ...prefix,
        key: decodeListedKey(object.Key ?? '', page.EncodingType),
        size: object.Size ?? 0,
        etag: object.ETag ?? '',
        modified: object.LastModified ?? new Date(0),
      }));
      ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
    } while (ContinuationToken);
  }

  async head(location: Location): Promise<StoredObject | undefined> {
    const { bucket: Bucket, key: Key } = location;
    const explain = explainingS3(`read ${formatLocation(location)}`);
    try {
      const head = await this.client.send(new s3.HeadObjectCommand({ ...this.access, Bucket, Key }), this.sending);
      const modified = head.LastModified ?? new Date(0);
      return { ...location, size: head.ContentLength ?? 0, etag: head.ETag ?? '', modified };
    } catch (error) {
      if (httpStatus(error) !== 404) explain(error);
    }
    // HEAD gives the same 404 for a missing bucket.
    await this.client
      .send(new s3.ListObjectsV2Command({ ...this.access, Bucket, Prefix: Key, MaxKeys: 1 }), this.sending)
      .catch(ignoring('AccessDenied'))
      .catch(explain);
    return undefined;
  }

  async read(location: Location, { etag, range }: ReadOptions = {}): Promise<Readable> {
    const Range = range && `bytes=${range.start}-${range.end}`;
    const request = { ...this.access, Bucket: location.bucket, Key: location.key, IfMatch: etag, Range };
    const { Body } = await this.client
      .send(new s3.GetObjectCommand(request), this.sending)
      .catch(explainingS3(`read ${formatLocation(location)}`, etag ? PINNED_READ : {}));
    return Body as Readable;
  }

  async write(location: Location, Body: Uint8Array | Readable, { contentType }: WriteOptions = {}): Promise<void> {
    const { abortSignal } = this.sending;
    abortSignal.throwIfAborted();
    const params = { ...this.access, Bucket: location.bucket, Key: location.key, Body, ContentType: contentType };
    const upload = new Upload({ client: this.client, params, partSize: PART_BYTES });
    const abort = (): void => void upload.abort();
    abortSignal.addEventListener('abort', abort);
    await upload
      .done()
      .catch(explainingS3(`write ${formatLocation(location)}`))
      .finally(() => abortSignal.removeEventListener('abort', abort));
  }

  async delete(objects: (Location & { versionId?: string | undefined })[]): Promise<void> {
    for (let start = 0; start < objects.length; start += DELETE_BATCH) {
      const batch = objects.slice(start, start + DELETE_BATCH);
      const Bucket = batch[0]?.bucket;
      const Delete = { Quiet: true, Objects: batch.map(({ key, versionId }) => ({ Key: key, VersionId: versionId })) };
      const { Errors: [failed] = [] } = await this.client
        .send(new s3.DeleteObjectsCommand({ ...this.access, Bucket, Delete }), this.sending)
        .catch(explainingS3(`delete from s3://${Bucket}`));
      if (failed) {
        const message = `Cannot delete s3://${Bucket}/${failed.Key}: ${failed.Message}`;
        throw failed.Code === 'AccessDenied' ? new DrayageError('AccessDenied', message) : new Error(message);
      }
    }
  }

  async purge(folder: Location): Promise<void> {
    const request = { ...this.access, Bucket: folder.bucket, Prefix: folder.key };
    const explain = explainingS3(`empty ${formatLocation(folder)}`);
    // Each round deletes what it lists, so the next one starts from the top again.
    for (let more = true; more;) {
      const page = await this.client.send(new s3.ListMultipartUploadsCommand(request), this.sending).catch(explain);
      for (const { Key, UploadId } of page.Uploads ?? []) {
        await this.client
          .send(new s3.AbortMultipartUploadCommand({ ...this.access, Bucket: folder.bucket, Key, UploadId }))
          .catch(ignoring('NoSuchUpload'))
          .catch(explain);
      }
      more = page.IsTruncated === true;
    }
    for (let more = true; more;) {
      const page = await this.client
        .send(new s3.ListObjectVersionsCommand({ ...request, EncodingType: 'url' }), this.sending)
        .catch(explain);
      await this.delete(
        [...(page.Versions ?? []), ...(page.DeleteMarkers ?? [])].map(({ Key = '', VersionId }) => ({
          ...folder,
          key: decodeListedKey(Key, page.EncodingType),
          versionId: VersionId,
        })),
      );
      more = page.IsTruncated === true;
    }
  }
}

export async function openS3Store(access: StoreAccess, { connections, signal }: StoreContext): Promise<ObjectStore> {
  return new S3Store(await s3Client(connections, access.connection), accessParams(access), { abortSignal: signal });
}
