import type { Slice, SliceResult } from '../../operations/protocol.js';
import { itemBytes, type WireItem } from '../../records/index.js';
import type { ActivityContext } from '../runtime/context.js';
import { writeItems, type WriteTarget } from './table-writer.js';
import { openWire, type RawItem, segmentOf } from './wire.js';

// Small pages are garbage before they grow old, which keeps the heap small.
const PAGE_ITEMS = 500;

interface Copy {
  from: string;
  target: WriteTarget;
  keyNames: string[];
  segments: number;
}

interface Cursor {
  /** The key of the last item that was written. A scan resumes from any key of its segment. */
  after?: RawItem | undefined;
}

/** Copies a slice of one scan segment. The source is a temp table that nothing else writes, so its order holds. */
export async function copySegment(
  slice: Slice<Copy, number, Cursor>,
  context: ActivityContext,
): Promise<SliceResult<Cursor>> {
  const {
    shared: { from, target, keyNames, segments },
    shard,
    cursor = {},
    rate,
  } = slice;
  const source = await openWire({ ...target, table: from }, context);
  // Under a low cap, most of a full page would be read again by the next slice.
  const Limit = Math.min(PAGE_ITEMS, Math.ceil(((rate ?? Infinity) * slice.sliceMs) / 1000) + 1);

  async function* pages(): AsyncIterable<WireItem[]> {
    let { after } = cursor;
    do {
      const request = {
        ...segmentOf(shard, segments),
        ConsistentRead: true,
        ExclusiveStartKey: after,
        Limit,
      };
      const { Items = [], LastEvaluatedKey } = await source.scan(request);
      yield Items.map((item) => ({ json: JSON.stringify(item), bytes: rate ? itemBytes(item) : 0 }));
      after = LastEvaluatedKey;
    } while (after);
  }

  const { count, last, finished, restMs } = await writeItems(target, pages(), slice, context);
  const reached =
    last &&
    Object.fromEntries(Object.entries(JSON.parse(last.json) as RawItem).filter(([name]) => keyNames.includes(name)));
  return { counts: { written: count }, cursor: finished ? undefined : { after: reached ?? cursor.after }, restMs };
}
