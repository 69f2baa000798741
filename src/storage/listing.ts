import { createHash } from 'node:crypto';
import { pMapIterable } from 'p-map';
import type { SourceSpec } from '../operations/fields.js';
import { toEpochMs } from '../operations/instant.js';
import { type KeyChoice, keyFilter } from '../operations/key-filter.js';
import { formatLocation, isFolder, parseLocation } from '../operations/location.js';
import { openStore, type StoreContext } from './open-store.js';
import type { StoredObject } from './store.js';

const HEADS_AT_ONCE = 32;

/** Modified at or after `from`, and before `to`. */
export interface TimeRange {
  from?: string | undefined;
  to?: string | undefined;
}

export interface Selection extends SourceSpec, KeyChoice {
  modified?: TimeRange | undefined;
}

/** A place in the listing of a source: which of its URLs, and a key under it. */
export type Position = [sourceIndex: number, key: string];

export interface ListedObject extends StoredObject {
  sourceIndex: number;
}

export function timeFilter({ from, to }: TimeRange = {}): (object: StoredObject) => boolean {
  const [earliest, end] = [from ? toEpochMs(from) : -Infinity, to ? toEpochMs(to) : Infinity];
  return ({ modified }) => modified.getTime() >= earliest && modified.getTime() < end;
}

export interface ListingObserver {
  /** A URL that names one object, which is not there. */
  missing?(url: string): void;
  /** An object under a prefix that the selection leaves out. */
  skipped?(object: StoredObject): void;
}

/** Lists a source in pages, in an order that any worker can rebuild. An object that two URLs take comes once. */
export async function* listSource(
  selection: Selection,
  context: StoreContext,
  { after, through = Infinity, ...observer }: ListingObserver & { after?: Position | undefined; through?: number } = {},
): AsyncIterable<ListedObject[]> {
  const sources = [selection.source].flat().map((url, sourceIndex) => {
    const location = parseLocation(url);
    const isPrefix = selection.rawPrefix === true || isFolder(location);
    const takes = isPrefix ? keyFilter(location, selection) : (key: string): boolean => key === location.key;
    return { location, sourceIndex, isPrefix, takes, url: formatLocation(location) };
  });
  const inTime = timeFilter(selection.modified);
  const withHeads = pMapIterable(
    sources.slice(after?.[0] ?? 0, through + 1),
    async (source) => {
      const store = await openStore(source.location, selection, context);
      return { ...source, store, head: source.isPrefix ? undefined : await store.head(source.location) };
    },
    { concurrency: HEADS_AT_ONCE },
  );
  for await (const { location, sourceIndex, isPrefix, takes, url, store, head } of withHeads) {
    const resumeAfter = after?.[0] === sourceIndex ? after[1] : undefined;
    if (!isPrefix && resumeAfter !== undefined) continue;
    if (!isPrefix && !head) observer.missing?.(url);
    const overlapping = sources
      .slice(0, sourceIndex)
      .filter((other) => url.startsWith(other.url) || other.url.startsWith(url));
    for await (const page of isPrefix ? store.list(location, resumeAfter) : [head ? [head] : []]) {
      const taken: ListedObject[] = [];
      for (const object of page) {
        const { key } = object;
        if (!takes(key) || !inTime(object)) observer.skipped?.(object);
        else if (!overlapping.some((other) => key.startsWith(other.location.key) && other.takes(key))) {
          taken.push({ ...object, sourceIndex });
        }
      }
      yield taken;
    }
  }
}

/** A fingerprint of a set. Those of two disjoint sets combine into that of their union. */
export type Digest = string;
export const EMPTY_DIGEST: Digest = '0';

export function digestOf(...parts: (string | number)[]): Digest {
  return createHash('md5').update(parts.join('\0')).digest('hex');
}

export function combineDigests(digests: Digest[]): Digest {
  return digests.reduce((all, digest) => all ^ BigInt(`0x${digest}`), 0n).toString(16);
}
