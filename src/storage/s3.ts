import type { Readable } from 'node:stream';
import { ignoringFailure } from '../operations/errors.js';
import type { Location } from '../operations/location.js';
import type { StoreContext } from './open-store.js';
import { openS3, type S3Session } from './s3-client.js';
import { copy } from './s3-copy.js';
import { deleteOrFail, purge } from './s3-delete.js';
import { getObject, headObject, listPages } from './s3-read.js';
import { writeObject } from './s3-write.js';
import type { ObjectDetails, ObjectStore, ReadOptions, StoreAccess, StoredObject, WriteOptions } from './store.js';

class S3Store implements ObjectStore {
  constructor(private readonly session: S3Session) {}

  async *list(prefix: Location, after?: string): AsyncIterable<StoredObject[]> {
    for await (const { objects } of listPages(this.session, prefix, { after })) yield objects;
  }

  async head(location: Location): Promise<ObjectDetails | undefined> {
    const head = await headObject(this.session, location);
    if (!head) return undefined;
    const { ContentLength: size = 0, ETag: etag = '', LastModified: modified = new Date(0) } = head;
    const { ContentType: contentType, ContentEncoding: contentEncoding, Metadata: metadata } = head;
    return { ...location, size, etag, modified, contentType, contentEncoding, metadata };
  }

  read(location: Location, options: ReadOptions = {}): Promise<Readable> {
    return getObject(this.session, location, options);
  }

  copy(from: StoredObject, to: Location): Promise<void> {
    return copy({ from: this.session, to: this.session }, from, to);
  }

  write(location: Location, body: Uint8Array | Readable, options: WriteOptions = {}): Promise<void> {
    return writeObject(this.session, location, body, options);
  }

  delete(objects: Location[]): Promise<void> {
    return deleteOrFail(this.session, objects);
  }

  async purge(folder: Location): Promise<void> {
    await purge(this.session, folder).catch(ignoringFailure('AccessDenied'));
    // A role that may not see versions and uploads can still remove the objects.
    for await (const page of this.list(folder)) await this.delete(page);
  }
}

export async function openS3Store(access: StoreAccess, context: StoreContext): Promise<ObjectStore> {
  return new S3Store(await openS3(access, context));
}
