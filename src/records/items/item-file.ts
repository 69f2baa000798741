import { forEachLine, LineFile } from '../staging/lines.js';
import type { BadRows, ItemCursor, PreparedItems, WireItem } from '../types.js';

const TAB = 9;
const ITEMS_PER_PAGE = 128;
const MAX_READ_BYTES = 8 * 2 ** 20;

/** The number at the start of a line, and where the text after its tab begins. */
function leadingSize(bytes: Buffer, start: number): { size: number; after: number } {
  let [at, size] = [start, 0];
  for (; bytes[at] !== TAB; at++) size = size * 10 + (bytes[at] ?? 0) - 48;
  return { size, after: at + 1 };
}

/** The finished items, a line each: the size, a tab and the DynamoDB JSON. Only every 128th place is kept in memory. */
export class ItemFile {
  private readonly file: LineFile;
  private readonly pages: number[] = [];
  private items = 0;
  private writeUnits = 0;

  constructor(path: string) {
    this.file = new LineFile(path, 2 ** 19);
  }

  add(bytes: Buffer, start: number, end: number): void {
    if (this.items++ % ITEMS_PER_PAGE === 0) this.pages.push(this.file.bytes);
    this.writeUnits += Math.ceil(leadingSize(bytes, start).size / 1024);
    this.file.add(bytes, start, end);
  }

  finish(duplicates: number, badRows: BadRows): PreparedItems {
    this.file.flush();
    const { items, writeUnits } = this;
    return {
      counts: { rows: items + duplicates + badRows.count, items, duplicates, rejected: badRows.count, writeUnits },
      badRows,
      bytes: this.file.bytes,
      partSize: (part, parts) => this.partStart(part + 1, parts) - this.partStart(part, parts),
      read: (cursor) => this.read(cursor),
    };
  }

  private partStart(part: number, parts: number): number {
    return Math.floor((this.items * part) / parts);
  }

  private async read({ part, parts, offset, limit }: ItemCursor): Promise<WireItem[]> {
    const first = this.partStart(part, parts) + offset;
    const wanted = Math.min(limit, this.partStart(part + 1, parts) - first);
    const found: WireItem[] = [];
    if (wanted <= 0) return found;
    let toSkip = first % ITEMS_PER_PAGE;
    let length = 0;
    const page = this.pages[Math.floor(first / ITEMS_PER_PAGE)] ?? 0;
    await forEachLine(this.file.path, page, undefined, (bytes, start, end) => {
      if (toSkip-- > 0) return true;
      const { size, after } = leadingSize(bytes, start);
      found.push({ json: bytes.toString('utf8', after, end), bytes: size });
      return found.length < wanted && (length += end - start) < MAX_READ_BYTES;
    });
    return found;
  }
}
