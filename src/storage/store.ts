import type { Readable } from 'node:stream';
import type { Location } from '../operations/location.js';

export interface StoredObject extends Location {
  size: number;
  /** Opaque, and changes with the content. */
  etag: string;
  modified: Date;
}

export interface ReadOptions {
  /** Fail with `SourceChanged` unless the object still has this ETag. */
  etag?: string | undefined;
  /** Both ends count. */
  range?: { start: number; end: number } | undefined;
}

export interface WriteOptions {
  contentType?: string | undefined;
}

/** What Drayage needs from a bucket, whoever hosts it. */
export interface ObjectStore {
  /** Pages of the objects whose keys start with the location's, after the key `after`, in UTF-8 byte order. */
  list(prefix: Location, after?: string): AsyncIterable<StoredObject[]>;
  /** Undefined if the bucket exists and the object does not. */
  head(location: Location): Promise<StoredObject | undefined>;
  read(location: Location, options?: ReadOptions): Promise<Readable>;
  /** The object appears whole or not at all. */
  write(location: Location, body: Uint8Array | Readable, options?: WriteOptions): Promise<void>;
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
