import type { Slice, SliceResult } from '../../operations/protocol.js';
import { itemBytes, type WireItem } from '../../records/index.js';
import type { ActivityContext } from '../runtime/context.js';
import { explainingDynamoDb } from './client.js';
import { writeItems, type WriteTarget } from './table-writer.js';
import { openWire, type RawItem, segmentOf } from './wire.js';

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
  const Limit = rate && Math.ceil((rate * slice.sliceMs) / 1000) + 1;

  async function* pages(): AsyncIterable<(WireItem & { item: RawItem })[]> {
    let { after } = cursor;
    do {
      const request = {
        ...segmentOf(shard, segments),
        ConsistentRead: true,
        ExclusiveStartKey: after,
        Limit,
      };
      const { Items = [], LastEvaluatedKey } = await source
        .scan(request)
        .catch(explainingDynamoDb(`scan table ${from}`));
      yield Items.map((item) => ({ item, json: JSON.stringify(item), bytes: rate ? itemBytes(item) : 0 }));
      after = LastEvaluatedKey;
    } while (after);
  }

  const { count, last, finished, restMs } = await writeItems(target, pages(), slice, context);
  const reached = last && Object.fromEntries(Object.entries(last.item).filter(([name]) => keyNames.includes(name)));
  return { counts: { written: count }, cursor: finished ? undefined : { after: reached ?? cursor.after }, restMs };
}
