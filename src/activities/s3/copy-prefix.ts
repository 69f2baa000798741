import { Context } from '@temporalio/activity';
import type { Checked, Result } from '../../operations/catalogue.js';
import { DrayageError, ignoringFailure } from '../../operations/errors.js';
import { formatLocation, type Location, parseLocation } from '../../operations/location.js';
import type { Slice, SliceResult } from '../../operations/protocol.js';
import {
  copiesIntoItself,
  copyOutcome,
  FAILURES_PER_SLICE,
  INTO_ITSELF,
  type KeyFailure,
} from '../../operations/s3-outcomes.js';
import type { Selection } from '../../storage/listing.js';
import { mapSettling } from '../../storage/map-settling.js';
import { openStore } from '../../storage/open-store.js';
import { type KeyRange, objectsOf, planSource, type SourcePlan } from '../../storage/source-plan.js';
import { compareKeys, type StoredObject } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';
import { openCopier } from './copy-object.js';
import { destinationAccess } from './destination.js';
import { runSlices } from './run-slices.js';

const SHARD = { shardObjects: 1000, shardBytes: 50 * 2 ** 30 };
const COPIES_AT_ONCE = 32;
// Every slice lists its shard again, which a shorter one would not make up for.
const SHORTEST_SLICE_MS = 5000;
// With `continueOnFailure`, a passing fault gets this many tries before it counts as that object's failure.
const ATTEMPTS_BEFORE_FAILURE = 3;

type Input = Checked<'copyPrefix'>;
type Job = Input & Selection;
type Outcome = 'copied' | 'skipped' | KeyFailure;

function renamer(input: Input): (object: Location) => Location {
  const [source, destination] = [parseLocation(input.source), parseLocation(input.destination)];
  return ({ key }) => ({ ...destination, key: destination.key + key.slice(source.key.length) });
}

function sharesBucket(input: Input, { connections }: ActivityContext): boolean {
  const [from, to] = [input, destinationAccess(input)].map(
    ({ connection }) => connections.awsConnection(connection).endpoint,
  );
  return from === to && parseLocation(input.source).bucket === parseLocation(input.destination).bucket;
}

export async function planCopy(
  input: Input,
  context: ActivityContext,
): Promise<SourcePlan & { shared: Job; warnings: string[] }> {
  const [source, destination] = [parseLocation(input.source), parseLocation(input.destination)];
  const inOneBucket = sharesBucket(input, context);
  if (inOneBucket && copiesIntoItself(input)) throw new DrayageError('InvalidInput', `The destination ${INTO_ITSELF}.`);
  const except = inOneBucket && destination.key.startsWith(source.key) ? destination.key : undefined;
  const shared: Job = { ...input, take: 'all', modified: { from: input.from, to: input.to }, except };

  const targetOf = renamer(input);
  const visit = (object: StoredObject): void => {
    const target = targetOf(object);
    const fault =
      Buffer.byteLength(target.key) > 1024 || (target.key === '' && object.size > 0)
        ? 'a key has 1 to 1,024 bytes'
        : inOneBucket && except === undefined && target.key.startsWith(source.key) && 'that is inside the source';
    if (fault)
      throw new DrayageError(
        'InvalidInput',
        `Cannot copy ${formatLocation(object)} to ${formatLocation(target)}: ${fault}.`,
      );
  };
  let leftOut = 0;
  const skipped = ({ key }: StoredObject): void =>
    void (leftOut += Number(except !== undefined && key.startsWith(except)));
  const store = await openStore(destination, destinationAccess(input), context);
  const [plan] = await Promise.all([
    planSource(shared, { ...SHARD, allowEmpty: input.allowEmpty, visit, skipped }, context),
    // This only shows that the bucket exists, which a role that may only write cannot see.
    store
      .head({ ...destination, key: destination.key || 'any' })
      .catch(ignoringFailure('AccessDenied', 'InvalidRequest')),
  ]);
  const warning = `${leftOut} objects start with ${input.destination} already, and were not copied again.`;
  return { ...plan, shared, warnings: leftOut > 0 ? [warning] : [] };
}

/** What the destination holds of these objects. Copying keeps their order, so one run of its listing covers them. */
async function existingTargets(
  job: Job,
  targets: Location[],
  after: string | undefined,
  context: ActivityContext,
): Promise<Map<string, StoredObject>> {
  const found = new Map<string, StoredObject>();
  const last = targets.at(-1);
  if (!job.skipExisting || !last) return found;
  const wanted = new Set(targets.map(({ key }) => key));
  const store = await openStore(last, destinationAccess(job), context);
  for await (const page of store.list(parseLocation(job.destination), after)) {
    for (const object of page) if (wanted.has(object.key)) found.set(object.key, object);
    if (compareKeys(page.at(-1)?.key ?? '', last.key) >= 0) break;
  }
  return found;
}

function tally(objects: StoredObject[], outcomes: Outcome[]): Omit<SliceResult<number, KeyFailure[]>, 'cursor'> {
  const copied = objects.filter((_, index) => outcomes[index] === 'copied');
  const failures = outcomes.filter((outcome) => typeof outcome === 'object');
  const counts = {
    seen: outcomes.length,
    objectCount: copied.length,
    bytes: copied.reduce((sum, { size }) => sum + size, 0),
    skipped: outcomes.length - copied.length - failures.length,
    failed: failures.length,
  };
  return { counts, output: failures.length > 0 ? failures.slice(0, FAILURES_PER_SLICE) : undefined };
}

/** The cursor is the number of the shard's objects that are done. */
export async function copySlice(
  { shared: job, shard, cursor = 0, sliceMs }: Slice<Job, KeyRange, number>,
  context: ActivityContext,
): Promise<SliceResult<number, KeyFailure[]>> {
  const [all, copier, targetOf] = [await objectsOf(job, shard, context), await openCopier(job, context), renamer(job)];
  const objects = all.slice(cursor);
  const before = all[cursor - 1]?.key ?? shard.after?.[1];
  const existing = await existingTargets(
    job,
    objects.map(targetOf),
    before && targetOf({ ...parseLocation(job.source), key: before }).key,
    context,
  );
  const lastChance = Context.current().info.attempt >= ATTEMPTS_BEFORE_FAILURE;

  const copyOne = async (object: StoredObject): Promise<Outcome | undefined> => {
    const target = targetOf(object);
    const there = existing.get(target.key);
    // The marker of the source folder has no place at the top of a bucket.
    if (target.key === '') return 'skipped';
    if (there && (job.skipExisting === true || (there.etag === object.etag && there.size === object.size)))
      return 'skipped';
    try {
      await copier.copy(object, target);
      return 'copied';
    } catch (error) {
      if (context.signal.aborted) return undefined;
      const permanent = error instanceof DrayageError;
      if (!job.continueOnFailure || !(permanent || lastChance)) throw error;
      const { name, message } = error as Error;
      return {
        url: formatLocation(object),
        code: permanent ? error.type : name,
        reason: context.connections.secrets.scrub(message),
      };
    }
  };
  const deadline = Date.now() + Math.max(sliceMs, SHORTEST_SLICE_MS);
  const inTime = function* (): Iterable<StoredObject> {
    for (const object of objects) {
      yield object;
      if (Date.now() >= deadline || context.signal.aborted) return;
    }
  };
  const outcomes = await mapSettling(inTime(), COPIES_AT_ONCE, copyOne);
  // An interrupted slice hands in what it finished up to the first gap.
  const done = outcomes.includes(undefined) ? outcomes.indexOf(undefined) : outcomes.length;
  return {
    ...tally(objects, outcomes.slice(0, done) as Outcome[]),
    cursor: done < objects.length ? cursor + done : undefined,
  };
}

export async function copyPrefix(input: Input, context: ActivityContext): Promise<Result<'copyPrefix'>> {
  const outcome = await runSlices(() => planCopy(input, context), copySlice, context);
  return copyOutcome(outcome, outcome.plan.warnings);
}
