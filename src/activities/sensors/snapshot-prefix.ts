import { randomUUID } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { DrayageError } from '../../operations/errors.js';
import type { SourceSpec } from '../../operations/fields.js';
import { formatLocation, type Location, parseLocation } from '../../operations/location.js';
import { combineDigests, type Digest, digestOf, EMPTY_DIGEST, listSource } from '../../storage/listing.js';
import { openStore } from '../../storage/open-store.js';
import { compareKeys, type ObjectStore, type StoredObject } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';

const KEYS_PER_PART = 20_000;

export interface PrefixSnapshot {
  objectCount: number;
  bytes: number;
  digest: Digest;
  /** The listed keys, in order, as JSON arrays named 0, 1... under `folder`. */
  keys?: { folder: Location; parts: number };
}

interface SnapshotInput {
  source: SourceSpec & { source: string };
  /** Given when deletions are forbidden: the run's folder, in which to remember the keys. */
  folder?: string | undefined;
  previous?: PrefixSnapshot | undefined;
  /** Keys or URLs that must be there. */
  required: string[];
}

async function* rememberedKeys(
  store: ObjectStore,
  { folder, parts }: Required<PrefixSnapshot>['keys'],
): AsyncIterable<string[]> {
  for (let part = 0; part < parts; part++) {
    yield (await json(await store.read({ ...folder, key: folder.key + part }))) as string[];
  }
}

/** Walks the keys that must exist beside a listing in the same order, and so holds only one part of them. */
function deletionGuard(
  prefix: Location,
  expected: AsyncIterable<string[]> | string[][],
): (page?: StoredObject[]) => Promise<void> {
  const keys = (async function* (): AsyncGenerator<string, undefined> {
    for await (const part of expected) yield* part;
  })();
  let next = keys.next();
  next.catch(() => undefined);
  const refuse = (key: string): DrayageError =>
    new DrayageError('ObjectDeleted', `${formatLocation({ ...prefix, key })} was deleted, and allowDelete is false.`);
  return async (page) => {
    let { value: wanted } = await next;
    if (!page && wanted !== undefined) throw refuse(wanted);
    for (const { key } of page ?? []) {
      if (wanted === key) ({ value: wanted } = await (next = keys.next()));
      else if (wanted !== undefined && compareKeys(wanted, key) < 0) throw refuse(wanted);
    }
  };
}

/** Fingerprints a prefix in flat memory. If deletions are forbidden, it fails on one, and remembers the keys. */
export async function snapshotPrefix(input: SnapshotInput, context: ActivityContext): Promise<PrefixSnapshot> {
  const { source, previous } = input;
  const prefix = parseLocation(source.source);
  const scan = async (onPage?: (page?: StoredObject[]) => Promise<void>): Promise<PrefixSnapshot> => {
    const snapshot = { objectCount: 0, bytes: 0, digest: EMPTY_DIGEST };
    for await (const page of listSource({ ...source, take: 'files' }, context)) {
      const digests = page.map(({ key, etag, modified }) => digestOf(key, etag, modified.getTime()));
      snapshot.digest = combineDigests([snapshot.digest, ...digests]);
      snapshot.objectCount += page.length;
      for (const { size } of page) snapshot.bytes += size;
      await onPage?.(page);
    }
    await onPage?.();
    return snapshot;
  };
  const bucketUrl = formatLocation({ ...prefix, key: '' });
  const required = input.required.map((key) => (key.startsWith(bucketUrl) ? key.slice(bucketUrl.length) : key));
  const requiredInOrder = [[...new Set(required)].sort(compareKeys)];
  if (!input.folder) return scan(deletionGuard(prefix, requiredInOrder));
  if (previous && (await scan()).digest === previous.digest) return previous;

  const root = parseLocation(input.folder);
  const store = await openStore(root, { connection: source.connection }, context);
  // Each attempt has its own folder, as one that timed out may still be writing.
  const keys = { folder: { ...root, key: `${root.key}${randomUUID()}/` }, parts: 0 };
  for await (const page of store.list(root)) {
    await store.delete(page.filter(({ key }) => !previous?.keys || !key.startsWith(previous.keys.folder.key)));
  }
  const guard = deletionGuard(prefix, previous?.keys ? rememberedKeys(store, previous.keys) : requiredInOrder);
  const unwritten: string[] = [];
  const snapshot = await scan(async (page) => {
    await guard(page);
    unwritten.push(...(page ?? []).map(({ key }) => key));
    if (unwritten.length < (page ? KEYS_PER_PART : 1)) return;
    const part = { ...keys.folder, key: keys.folder.key + keys.parts++ };
    await store.write(part, Buffer.from(JSON.stringify(unwritten.splice(0))));
  });
  return { ...snapshot, keys };
}
