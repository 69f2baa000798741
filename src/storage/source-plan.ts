import { DrayageError } from '../operations/errors.js';
import { describeSource, formatLocation } from '../operations/location.js';
import {
  combineDigests,
  type Digest,
  digestOf,
  EMPTY_DIGEST,
  type ListedObject,
  type ListingObserver,
  listSource,
  type Position,
  type Selection,
} from './listing.js';
import type { StoreContext } from './open-store.js';
import { compareKeys } from './store.js';

// Two keys of 1 KB for each shard keep a plan within a quarter of Temporal's payload limit.
const MAX_SHARDS = 200;

export interface PlannedSelection extends Selection {
  /** Leaves out more keys. Planning and reading must give the same one. */
  skip?: (key: string) => boolean;
}

/** A run of consecutive objects of a source. History holds these, never the keys between their ends. */
export interface KeyRange {
  after?: Position | undefined;
  last: Position;
  objectCount: number;
  bytes: number;
  digest: Digest;
}

export interface SourcePlan {
  shards: KeyRange[];
  objectCount: number;
  bytes: number;
  digest: Digest;
}

export interface PlanOptions extends Pick<ListingObserver, 'skipped'> {
  /** A shard is closed at either size. Both double as often as it takes to keep the plan small. */
  shardObjects: number;
  shardBytes?: number;
  /** By default, a source that matches nothing is refused. */
  allowEmpty?: boolean;
  /** Sees each object once, and may throw to refuse the source. */
  visit?(object: ListedObject): void;
}

function rangeOf({ sourceIndex, key, etag, size }: ListedObject, after?: Position): KeyRange {
  return { after, last: [sourceIndex, key], objectCount: 1, bytes: size, digest: digestOf(sourceIndex, key, etag) };
}

function join(first: KeyRange, second: KeyRange | undefined): KeyRange {
  if (!second) return first;
  return {
    after: first.after,
    last: second.last,
    objectCount: first.objectCount + second.objectCount,
    bytes: first.bytes + second.bytes,
    digest: combineDigests([first.digest, second.digest]),
  };
}

function matchesNothing({ source, match }: Selection): DrayageError {
  const glob = match ? ` matches "${match}". In a glob, * stays in one folder and ** crosses folders` : ' holds data';
  return new DrayageError('SourceNotFound', `No object under ${describeSource(source)}${glob}.`);
}

/** Lists a source once, in flat memory, and cuts it into shards. */
export async function planSource(
  selection: PlannedSelection,
  options: PlanOptions,
  context: StoreContext,
): Promise<SourcePlan> {
  let { shardObjects, shardBytes = Infinity } = options;
  let shards: KeyRange[] = [];
  const missing = (url: string): void => {
    throw new DrayageError('SourceNotFound', `There is no object ${url}. To name a folder, end the URL with /.`);
  };
  for await (const page of listSource(selection, context, { skipped: options.skipped, missing })) {
    for (const object of page) {
      if (selection.skip?.(object.key)) continue;
      options.visit?.(object);
      const open = shards.at(-1);
      if (open && open.objectCount < shardObjects && open.bytes + object.size <= shardBytes) {
        shards[shards.length - 1] = join(open, rangeOf(object));
      } else if (shards.push(rangeOf(object, open?.last)) > MAX_SHARDS) {
        shards = shards.flatMap((shard, index, all) => (index % 2 === 0 ? [join(shard, all[index + 1])] : []));
        shardObjects *= 2;
        shardBytes *= 2;
      }
    }
  }
  if (shards.length === 0) {
    if (!options.allowEmpty) throw matchesNothing(selection);
    return { shards, objectCount: 0, bytes: 0, digest: EMPTY_DIGEST };
  }
  const { objectCount, bytes, digest } = shards.reduce(join);
  return { shards, objectCount, bytes, digest };
}

/** Lists what a range holds now, in pages, whether or not it has changed. `after` resumes inside it. */
export async function* listRange(
  selection: PlannedSelection,
  range: KeyRange,
  context: StoreContext,
  after = range.after,
): AsyncIterable<ListedObject[]> {
  const [lastSource, lastKey] = range.last;
  const sideOfEnd = ({ sourceIndex, key }: ListedObject): number =>
    sourceIndex - lastSource || compareKeys(key, lastKey);
  for await (const listed of listSource(selection, context, { after, through: lastSource })) {
    const final = listed.at(-1);
    const page = listed.filter(({ key }) => !selection.skip?.(key));
    if (final && sideOfEnd(final) >= 0) return yield page.filter((object) => sideOfEnd(object) <= 0);
    yield page;
  }
}

export function sourceChanged(where: string): DrayageError {
  return new DrayageError(
    'SourceChanged',
    `${where} changed while the run was reading it: an object was added, removed or overwritten. ` +
      'Run again once it has settled; waitForStablePrefix waits for that.',
  );
}

/** The objects of a range, exactly as they were planned. */
export async function objectsOf(
  selection: PlannedSelection,
  range: KeyRange,
  context: StoreContext,
): Promise<ListedObject[]> {
  const objects = (await Array.fromAsync(listRange(selection, range, context))).flat();
  if (combineDigests(objects.map((object) => rangeOf(object).digest)) !== combineDigests([range.digest])) {
    const [only] = range.objectCount === 1 ? objects : [];
    throw sourceChanged(only ? formatLocation(only) : describeSource(selection.source));
  }
  return objects;
}
