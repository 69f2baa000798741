import { createHash } from 'node:crypto';
import { pMapIterable } from 'p-map';
import type { SourceSpec } from '../operations/fields.js';
import { toEpochMs } from '../operations/instant.js';
import { formatLocation, isFolder, type Location, OWN_FOLDER, parseLocation } from '../operations/location.js';
import { globPattern } from './key-patterns.js';
import { openStore, type StoreContext } from './open-store.js';
import type { StoredObject } from './store.js';

const HEADS_AT_ONCE = 32;
const JOB_MARKER =
  /(^|\/)(_SUCCESS|_(started|committed)(_\d+)?|_(common_)?metadata|\.DS_Store|\.[^/]*\.crc|_temporary\/.*|_spark_metadata\/.*)$/;

/**
 * Which keys of a folder count. `data` passes over folder markers and the markers of jobs, such as `_SUCCESS`;
 * `files` passes over folder markers only; `all` takes both. None takes Drayage's own folder.
 */
export type Take = 'data' | 'files' | 'all';

/** Modified at or after `from`, and before `to`. */
export interface TimeRange {
  from?: string | undefined;
  to?: string | undefined;
}

export interface Selection extends SourceSpec {
  take: Take;
  modified?: TimeRange | undefined;
  /** Leaves out the keys that start with this. */
  except?: string | undefined;
}

/** A place in the listing of a source: which of its URLs, and a key under it. */
export type Position = [sourceIndex: number, key: string];

export interface ListedObject extends StoredObject {
  sourceIndex: number;
}

/** Tells whether a key under `prefix` belongs to the selection. */
export function keyFilter(
  prefix: Location,
  { match, take, except }: Pick<Selection, 'match' | 'take' | 'except'>,
): (key: string) => boolean {
  const folderLength = prefix.key.lastIndexOf('/') + 1;
  const negated = match?.startsWith('!') === true;
  const glob = match === undefined ? undefined : globPattern(negated ? match.slice(1) : match);
  return (key) => {
    const relative = key.slice(folderLength);
    if (relative.startsWith(OWN_FOLDER) || relative.includes(`/${OWN_FOLDER}`)) return false;
    if (except !== undefined && key.startsWith(except)) return false;
    if (take !== 'all' && (key.endsWith('/') || key.endsWith('_$folder$'))) return false;
    if (take === 'data' && JOB_MARKER.test(relative)) return false;
    return !glob || glob.matches(relative) !== negated;
  };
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
