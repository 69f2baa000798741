import type { Checked, Result } from '../../operations/catalogue.js';
import { formatLocation, type Location, parseLocation } from '../../operations/location.js';
import type { Slice, SliceResult } from '../../operations/protocol.js';
import { deleteOutcome, FAILURES_PER_SLICE, type KeyFailure } from '../../operations/s3-outcomes.js';
import type { Position, Selection } from '../../storage/listing.js';
import { openS3 } from '../../storage/s3-client.js';
import { deleteAll } from '../../storage/s3-delete.js';
import { type KeyRange, listRange, planSource } from '../../storage/source-plan.js';
import type { ActivityContext } from '../runtime/context.js';
import { runSlices } from './run-slices.js';

const SAMPLE_SIZE = 10;

type Input = Checked<'deleteObjects'>;

interface DeletePlan {
  shards: KeyRange[];
  objectCount: number;
  bytes?: number;
  /** The first few URLs, for a dry run to show. */
  sample: string[];
}

interface Cursor {
  after: Position;
  /** How many of the shard's objects earlier slices have counted. */
  seen: number;
}

function selectionOf({ prefix, from, to, ...input }: Input): Selection {
  return { ...input, source: prefix ?? [], take: 'all', modified: { from, to } };
}

function namedObjects({ keys = [] }: Input): Location[] {
  return [...new Set([keys].flat())].map(parseLocation);
}

function report(seen: number, failures: KeyFailure[]): Omit<SliceResult<Cursor, KeyFailure[]>, 'cursor'> {
  const counts = { seen, objectCount: seen - failures.length, failed: failures.length };
  return { counts, output: failures.length > 0 ? failures.slice(0, FAILURES_PER_SLICE) : undefined };
}

export async function planDelete(input: Input, context: ActivityContext): Promise<DeletePlan> {
  const named = namedObjects(input);
  const sample = named.slice(0, SAMPLE_SIZE).map(formatLocation);
  if (input.prefix === undefined) return { shards: [], objectCount: named.length, sample };
  const visit = (object: Location): void => {
    if (sample.length < SAMPLE_SIZE) sample.push(formatLocation(object));
  };
  const { shards, objectCount, bytes } = await planSource(
    selectionOf(input),
    { shardObjects: 1000, allowEmpty: true, visit },
    context,
  );
  return { shards, objectCount, bytes, sample };
}

export async function deleteSlice(
  { shared, shard, cursor, sliceMs }: Slice<Input, KeyRange, Cursor>,
  context: ActivityContext,
): Promise<SliceResult<Cursor, KeyFailure[]>> {
  const deadline = Date.now() + sliceMs;
  const session = await openS3(shared, context);
  const seenBefore = cursor?.seen ?? 0;
  const failures: KeyFailure[] = [];
  let seen = 0;
  for await (const page of listRange(selectionOf(shared), shard, context, cursor?.after)) {
    failures.push(...(await deleteAll(session, page)));
    seen += page.length;
    const last = page.at(-1);
    if (last && last.key !== shard.last[1] && Date.now() >= deadline) {
      return { ...report(seen, failures), cursor: { after: [last.sourceIndex, last.key], seen: seenBefore + seen } };
    }
  }
  // What was planned and is no longer listed was deleted by an attempt that did not get to report it.
  return report(Math.max(seen, shard.objectCount - seenBefore), failures);
}

export async function deleteObjects(input: Input, context: ActivityContext): Promise<Result<'deleteObjects'>> {
  if (input.prefix !== undefined) {
    return deleteOutcome(
      await runSlices(async () => ({ ...(await planDelete(input, context)), shared: input }), deleteSlice, context),
    );
  }
  const [session, objects] = [await openS3(input, context), namedObjects(input)];
  const failures: KeyFailure[] = [];
  for (const bucket of new Set(objects.map((object) => object.bucket))) {
    failures.push(
      ...(await deleteAll(
        session,
        objects.filter((object) => object.bucket === bucket),
      )),
    );
  }
  const { counts, output = [] } = report(objects.length, failures);
  return deleteOutcome({ counts, outputs: [output] });
}
