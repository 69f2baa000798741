import type { Readable } from 'node:stream';
import type { CreateMultipartUploadRequest } from '@aws-sdk/client-s3';
import { DrayageError } from '../operations/errors.js';
import { formatLocation, type Location } from '../operations/location.js';

export interface StoredObject extends Location {
  size: number;
  /** Opaque, and changes with the content. */
  etag: string;
  modified: Date;
}

export interface ObjectDetails extends StoredObject {
  contentType?: string | undefined;
  contentEncoding?: string | undefined;
  /** The user's own metadata. */
  metadata?: Record<string, string> | undefined;
}

export interface ReadOptions {
  /** Fail with `SourceChanged` unless the object still has this ETag. */
  etag?: string | undefined;
  /** Both ends count. */
  range?: { start: number; end: number } | undefined;
}

/** How far an unfinished upload has come. It holds no secret. */
export interface UploadPosition {
  uploadId: string;
  parts: number;
  bytes: number;
}

/**
 * Takes charge of a write's unfinished upload: the store then leaves it open after a failure.
 * A store whose unfinished uploads cost nothing and expire never calls it.
 */
export interface UploadKeeper {
  /** An upload to go on with. The body then starts at its `bytes`. */
  resume?: UploadPosition | undefined;
  /** Awaited before the first part is sent. */
  opened(uploadId: string): Promise<void>;
  reached?: ((position: UploadPosition) => void) | undefined;
}

export interface WriteOptions {
  contentType?: string | undefined;
  contentEncoding?: string | undefined;
  metadata?: Record<string, string> | undefined;
  /** Fail with `objectExists`, atomically, if there is an object already. */
  createOnly?: boolean | undefined;
  /** The object's length, if it is known. It only guides the size of parts. */
  expectedBytes?: number | undefined;
  keeper?: UploadKeeper | undefined;
  /** What only S3 has, such as encryption, under the names of its API. */
  s3?: Partial<CreateMultipartUploadRequest> | undefined;
}

/** What Drayage needs from a bucket, whoever hosts it. */
export interface ObjectStore {
  /** Pages of the objects whose keys start with the location's, after the key `after`, in UTF-8 byte order. */
  list(prefix: Location, after?: string): AsyncIterable<StoredObject[]>;
  /** Undefined if the bucket exists and the object does not. */
  head(location: Location): Promise<ObjectDetails | undefined>;
  read(location: Location, options?: ReadOptions): Promise<Readable>;
  /** The object appears whole or not at all. If the body fails, its error is thrown as it is. */
  write(location: Location, body: Uint8Array | Readable, options?: WriteOptions): Promise<void>;
  /** A copy made by the service itself, of any size. Fails with `SourceChanged` unless `from` still has its ETag. */
  copy(from: StoredObject, to: Location): Promise<void>;
  delete(objects: Location[]): Promise<void>;
  /** Removes all that is stored or billed under a folder: objects, their old versions, and unfinished uploads. */
  purge(folder: Location): Promise<void>;
}

/** Whose bucket it is, and how to reach it. */
export interface StoreAccess {
  connection?: string | undefined;
  bucketOwner?: string | undefined;
  requesterPays?: boolean;
}

/** Orders keys as listings do. `<` on strings differs from that beyond U+FFFF. */
export function compareKeys(left: string, right: string): number {
  return Buffer.compare(Buffer.from(left), Buffer.from(right));
}

export function objectExists(location: Location): DrayageError {
  return new DrayageError(
    'ObjectExists',
    `${formatLocation(location)} exists already. Set \`replace\` to overwrite it.`,
  );
}
