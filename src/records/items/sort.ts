// DuckDB's sort runs out of memory on large items, so the lines of `itemQuery` are sorted here: split by the bytes of
// their hashes until a bucket fits in memory.
import { rm, stat } from 'node:fs/promises';
import type { BadRowFile } from '../staging/bad-rows.js';
import { forEachLine, LineFile } from '../staging/lines.js';
import type { ItemFile } from './item-file.js';
import { HASH_DIGITS } from './item-sql.js';

const TAB = 9;
const MEMORY_BYTES = 16 * 2 ** 20;
/** More than the lines that fit in memory, and few enough to share a double with 32 bits of hash. */
const LINE_NUMBERS = 2 ** 20;
const SORTED_DIGITS = 8;

function hexAt(bytes: Buffer, start: number, digits: number): number {
  let value = 0;
  for (let at = start; at < start + digits; at++) {
    const digit = bytes[at] ?? 0;
    value = value * 16 + (digit & 15) + (digit >> 6) * 9;
  }
  return value;
}

/** Of lines with equal hashes, keeps for each key the row that came last. */
class LastRows {
  private readonly rows = new Map<string, { place: number; item: Buffer }>();
  private lines = 0;

  add(bytes: Buffer, start: number, end: number): void {
    const placeEnd = bytes.indexOf(TAB, start);
    const keyEnd = bytes.indexOf(TAB, placeEnd + 1);
    const place = Number(bytes.toString('latin1', start + HASH_DIGITS, placeEnd));
    const key = bytes.toString('latin1', placeEnd, keyEnd);
    if (place > (this.rows.get(key)?.place ?? -1))
      this.rows.set(key, { place, item: Buffer.from(bytes.subarray(keyEnd + 1, end)) });
    this.lines++;
  }

  /** Returns the number of rows that lost. */
  writeTo(items: ItemFile): number {
    for (const [, { item }] of [...this.rows].toSorted(([a], [b]) => (a < b ? -1 : 1))) items.add(item, 0, item.length);
    return this.lines - this.rows.size;
  }
}

class Sorter {
  duplicates = 0;
  private memory = Buffer.alloc(0);

  constructor(
    private readonly items: ItemFile,
    private readonly badRows: BadRowFile,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** The lines agree in the first `digit` digits of their hashes. */
  async sort(paths: string[], bytes: number, digit: number): Promise<void> {
    if (bytes <= MEMORY_BYTES) return this.sortInMemory(paths, bytes, digit);
    if (digit + SORTED_DIGITS >= HASH_DIGITS) {
      // So many lines with one hash are a few keys, much repeated.
      const last = new LastRows();
      await this.consume(paths, (line, start, end) => last.add(line, start, end));
      this.duplicates += last.writeTo(this.items);
      return;
    }
    const buckets = Array.from({ length: 256 }, (_, index) => new LineFile(`${paths[0]}-${index}`, 2 ** 16));
    await this.consume(paths, (line, start, end) => buckets[hexAt(line, start + digit, 2)]?.add(line, start, end));
    const filled = buckets.filter((bucket) => bucket.bytes > 0);
    for (const bucket of filled) bucket.flush();
    for (const bucket of filled) await this.sort([bucket.path], bucket.bytes, digit + 2);
  }

  private async sortInMemory(paths: string[], bytes: number, digit: number): Promise<void> {
    if (this.memory.length < bytes) this.memory = Buffer.allocUnsafe(Math.min(bytes * 2, MEMORY_BYTES));
    const { memory } = this;
    const starts = [0];
    const keys: number[] = [];
    let used = 0;
    await this.consume(paths, (line, start, end) => {
      keys.push(hexAt(line, start + digit, SORTED_DIGITS) * LINE_NUMBERS + keys.length);
      starts.push((used += line.copy(memory, used, start, end)));
    });
    const order = Float64Array.from(keys).sort();
    let tied: LastRows | undefined;
    order.forEach((key, position) => {
      const hash = Math.floor(key / LINE_NUMBERS);
      const line = key - hash * LINE_NUMBERS;
      const [start, end] = [starts[line] ?? 0, starts[line + 1] ?? 0];
      const tiesNext = Math.floor((order[position + 1] ?? -1) / LINE_NUMBERS) === hash;
      if (!tied && !tiesNext) return this.items.add(memory, itemStart(memory, start), end);
      (tied ??= new LastRows()).add(memory, start, end);
      if (tiesNext) return;
      this.duplicates += tied.writeTo(this.items);
      tied = undefined;
    });
  }

  /** Passes on the good rows' lines, and removes each file when it has been read. */
  private async consume(paths: string[], onLine: (bytes: Buffer, start: number, end: number) => void): Promise<void> {
    for (const path of paths) {
      await forEachLine(path, 0, this.signal, (bytes, start, end) => {
        if (bytes[start] === TAB) this.badRows.add(bytes.toString('utf8', start, end));
        else onLine(bytes, start, end);
      });
      await this.badRows.flush();
      await rm(path);
    }
  }
}

/** Past the hash, the place and the key. */
function itemStart(bytes: Buffer, start: number): number {
  let at = start + HASH_DIGITS;
  for (let tabs = 0; tabs < 2; at++) if (bytes[at] === TAB) tabs++;
  return at;
}

/** Moves the lines of consecutive stretches into `items` and `badRows`, and returns the number of duplicates. */
export async function sortItems(
  paths: string[],
  items: ItemFile,
  badRows: BadRowFile,
  signal?: AbortSignal,
): Promise<number> {
  const sizes = await Promise.all(paths.map(async (path) => (await stat(path)).size));
  const sorter = new Sorter(items, badRows, signal);
  await sorter.sort(
    paths,
    sizes.reduce((sum, size) => sum + size, 0),
    0,
  );
  return sorter.duplicates;
}
