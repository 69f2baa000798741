import type { BadRowFile } from '../staging/bad-rows.js';
import { forEachLine } from '../staging/lines.js';
import type { PreparedItems, WireItem } from '../types.js';

const TAB = 9;
const ITEMS_PER_PAGE = 128;
const MAX_READ_BYTES = 8 * 2 ** 20;

type OnItem = (
  bytes: Buffer,
  keyStart: number,
  keyEnd: number,
  end: number,
  size: number,
  position: number,
) => boolean | void;

/** Walks the sorted lines of `itemQuery`. Of the lines with one key, the first is the row that came last. */
async function forEachItem(
  path: string,
  from: number,
  signal: AbortSignal | undefined,
  onItem: OnItem,
  badRows?: BadRowFile,
): Promise<number> {
  // Longer than any key attributes that pass the checks, with every byte escaped.
  const previous = Buffer.allocUnsafe(2 ** 15);
  let previousLength = 0;
  let duplicates = 0;
  await forEachLine(path, from, signal, (bytes, start, end, position) => {
    if (bytes[start] === TAB) return badRows?.add(bytes.toString('utf8', start, end));
    let [at, size] = [start, 0];
    for (; bytes[at] !== TAB; at++) size = size * 10 + (bytes[at] ?? 0) - 48;
    const keyStart = ++at;
    let same = true;
    for (; bytes[at] !== TAB; at++) {
      if (previous[at - keyStart] === bytes[at]) continue;
      previous[at - keyStart] = bytes[at] ?? 0;
      same = false;
    }
    same &&= previousLength === at - keyStart;
    previousLength = at - keyStart;
    if (!same) return onItem(bytes, keyStart, at, end, size, position);
    duplicates++;
    return true;
  });
  return duplicates;
}

/** Counts the items of a sorted file, and notes where each page of them starts. */
export async function indexItems(path: string, badRowFile: BadRowFile, signal?: AbortSignal): Promise<PreparedItems> {
  const pages: number[] = [];
  let items = 0;
  let writeUnits = 0;
  const count: OnItem = (_bytes, _keyStart, _keyEnd, _end, size, position) => {
    if (items++ % ITEMS_PER_PAGE === 0) pages.push(position);
    writeUnits += Math.ceil(size / 1024);
  };
  const duplicates = await forEachItem(path, 0, signal, count, badRowFile);
  const badRows = badRowFile.finish();
  const partStart = (part: number, parts: number): number => Math.floor((items * part) / parts);
  return {
    counts: { rows: items + duplicates + badRows.count, items, duplicates, rejected: badRows.count, writeUnits },
    badRows,
    partSize: (part, parts) => partStart(part + 1, parts) - partStart(part, parts),
    async read({ part, parts, offset, limit }) {
      const first = partStart(part, parts) + offset;
      const wanted = Math.min(limit, partStart(part + 1, parts) - first);
      const found: WireItem[] = [];
      if (wanted <= 0) return found;
      let toSkip = first % ITEMS_PER_PAGE;
      let length = 0;
      await forEachItem(
        path,
        pages[Math.floor(first / ITEMS_PER_PAGE)] ?? 0,
        undefined,
        (bytes, keyStart, keyEnd, end, size) => {
          if (toSkip-- > 0) return true;
          // Closing the line up in place makes the item one string: its first comma opens it, and the tab goes.
          bytes.copyWithin(keyStart + 1, keyStart, keyEnd);
          bytes[keyStart + 1] = 123;
          bytes[end] = 125;
          found.push({ json: bytes.toString('utf8', keyStart + 1, end + 1), bytes: size });
          return found.length < wanted && (length += end - keyStart) < MAX_READ_BYTES;
        },
      );
      return found;
    },
  };
}
