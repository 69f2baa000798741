import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { File, FileMetadata, GetFilesOptions, Storage } from '@google-cloud/storage';
import pMap, { pMapIterable } from 'p-map';
import pTimeout from 'p-timeout';
import { storageClient } from '../connections/google.js';
import { explainingGoogle, googleStatus, ignoringStatus } from '../connections/google-errors.js';
import { DrayageError } from '../operations/errors.js';
import { formatLocation, type Location } from '../operations/location.js';
import type { StoreContext } from './open-store.js';
import {
  type ObjectDetails,
  objectExists,
  type ObjectStore,
  type ReadOptions,
  type StoreAccess,
  type StoredObject,
  type WriteOptions,
} from './store.js';

const CHUNK_BYTES = 8 * 2 ** 20;
const CHUNKS_AT_ONCE = 3;
const CHUNK_TIMEOUT_MS = 120_000;
const DELETES_AT_ONCE = 32;
const SOURCE_CHANGED = ['SourceChanged', 'it was overwritten or removed. Run again once it has settled.'] as const;
const NO_BUCKET = { 404: ['BucketNotFound', 'the bucket does not exist.'] } as const;

/** The generation serves as the ETag: unlike Google's own, it ignores changes of metadata and can pin a read. */
function storedObject(
  { scheme, bucket }: Location,
  { name = '', size, generation, updated }: FileMetadata,
): StoredObject {
  return { scheme, bucket, key: name, size: Number(size), etag: String(generation), modified: new Date(updated ?? 0) };
}

class GcsStore implements ObjectStore {
  constructor(
    private readonly storage: Storage,
    private readonly userProject: string | undefined,
    private readonly signal: AbortSignal,
  ) {}

  async *list(prefix: Location, after?: string): AsyncIterable<StoredObject[]> {
    for await (const files of this.pages(prefix, { startOffset: after })) {
      yield files.filter(({ name }) => name !== after).map(({ metadata }) => storedObject(prefix, metadata));
    }
  }

  async head(location: Location): Promise<ObjectDetails | undefined> {
    const explain = explainingGoogle(`read ${formatLocation(location)}`, NO_BUCKET);
    const [found] = (await this.file(location).getMetadata().catch(ignoringStatus(404)).catch(explain)) ?? [];
    if (found) {
      const { contentType, contentEncoding, metadata } = found;
      return {
        ...storedObject(location, found),
        contentType,
        contentEncoding,
        metadata: metadata as Record<string, string>,
      };
    }
    // A missing bucket gives the same 404.
    const query = { prefix: location.key, maxResults: 1, autoPaginate: false };
    await this.file(location).bucket.getFiles(query).catch(ignoringStatus(403)).catch(explain);
    return undefined;
  }

  /** Reads whole ranges, since abandoning one of the client's streams closes the sockets of all the others. */
  async read(location: Location, { etag, range }: ReadOptions = {}): Promise<Readable> {
    const doing = `read ${formatLocation(location)}`;
    const object = await this.head(location);
    if (!object || (etag && etag !== object.etag)) {
      const [type, why] = etag ? SOURCE_CHANGED : ['ObjectNotFound', 'there is no such object.'];
      throw new DrayageError(type, `Cannot ${doing}: ${why}`);
    }
    const file = this.file(location, object.etag);
    const [first, last] = [range?.start ?? 0, Math.min(range?.end ?? Infinity, object.size - 1)];
    const starts = Array.from(
      { length: Math.ceil((last + 1 - first) / CHUNK_BYTES) },
      (_, n) => first + n * CHUNK_BYTES,
    );
    const readChunk = async (start: number): Promise<Buffer> => {
      const end = Math.min(start + CHUNK_BYTES - 1, last);
      const reading = file.download({ start, end, decompress: false });
      const limits = { milliseconds: CHUNK_TIMEOUT_MS, signal: this.signal };
      const [bytes] = await pTimeout(reading, limits).catch(explainingGoogle(doing, { 404: SOURCE_CHANGED }));
      if (bytes.length !== end + 1 - start) throw new Error(`Cannot ${doing}: the answer was cut short.`);
      return bytes;
    };
    return Readable.from(pMapIterable(starts, readChunk, { concurrency: CHUNKS_AT_ONCE }), { objectMode: false });
  }

  async write(location: Location, body: Uint8Array | Readable, options: WriteOptions = {}): Promise<void> {
    const { contentType, contentEncoding, metadata, createOnly } = options;
    const upload = this.file(location).createWriteStream({
      // In chunks, the upload is finished only by a request that says so, and never by a body that breaks off.
      chunkSize: CHUNK_BYTES,
      timeout: CHUNK_TIMEOUT_MS,
      metadata: { contentType, contentEncoding, metadata },
      preconditionOpts: createOnly ? { ifGenerationMatch: 0 } : undefined,
    });
    let bodyError: unknown;
    async function* chunks(): AsyncIterable<Uint8Array> {
      // The client starts no upload until something is written.
      yield Buffer.alloc(0);
      try {
        yield* body instanceof Uint8Array ? [body] : body;
      } catch (error) {
        throw (bodyError = error);
      }
    }
    await pipeline(chunks, upload, { signal: this.signal }).catch((error: unknown) => {
      if (body instanceof Readable) body.destroy();
      if (error === bodyError) throw error;
      if (googleStatus(error) === 412) throw objectExists(location);
      explainingGoogle(`write ${formatLocation(location)}`, NO_BUCKET)(error);
    });
  }

  async copy(from: StoredObject, to: Location): Promise<void> {
    const doing = `copy ${formatLocation(from)} to ${formatLocation(to)}`;
    await this.file(from, from.etag)
      .copy(this.file(to))
      .catch(async (error: unknown) => {
        const changed = googleStatus(error) === 404 && (await this.head(from))?.etag !== from.etag;
        explainingGoogle(doing, changed ? { 404: SOURCE_CHANGED } : NO_BUCKET)(error);
      });
  }

  async delete(objects: (Location & { generation?: string })[]): Promise<void> {
    const remove = (object: (typeof objects)[number]): Promise<unknown> =>
      this.file(object, object.generation)
        .delete({ ignoreNotFound: true })
        .catch(explainingGoogle(`delete ${formatLocation(object)}`));
    await pMap(objects, remove, { concurrency: DELETES_AT_ONCE, signal: this.signal });
  }

  /** Unfinished uploads cost nothing here, and expire. */
  async purge(folder: Location): Promise<void> {
    for await (const files of this.pages(folder, { versions: true })) {
      await this.delete(
        files.map(({ name, metadata }) => ({ ...folder, key: name, generation: `${metadata.generation}` })),
      );
    }
  }

  private file({ bucket, key }: Location, generation?: string): File {
    return this.storage.bucket(bucket, { userProject: this.userProject }).file(key, { generation });
  }

  private async *pages(prefix: Location, options: GetFilesOptions): AsyncIterable<File[]> {
    const bucket = this.storage.bucket(prefix.bucket, { userProject: this.userProject });
    let query: GetFilesOptions | undefined = { ...options, prefix: prefix.key };
    while (query) {
      this.signal.throwIfAborted();
      const [files, next]: [File[], GetFilesOptions | undefined, ...unknown[]] = await bucket
        .getFiles({ ...query, autoPaginate: false })
        .catch(explainingGoogle(`list ${formatLocation(prefix)}`, NO_BUCKET));
      yield files;
      query = next;
    }
  }
}

export async function openGcsStore(access: StoreAccess, { connections, signal }: StoreContext): Promise<ObjectStore> {
  if (access.bucketOwner) throw new DrayageError('InvalidInput', '`bucketOwner` can be checked only in S3.');
  const storage = await storageClient(connections, access.connection);
  return new GcsStore(
    storage,
    access.requesterPays
      ? (storage.projectId ?? (await storage.storageTransport.authClient.getProjectId()))
      : undefined,
    signal,
  );
}
