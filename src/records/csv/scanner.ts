import { MAX_COLUMNS, MAX_ROW_BYTES, rowTooLong } from '../limits.js';
import { unreadable } from '../problems.js';

export interface Dialect {
  delimiter: string;
  quote?: string;
  escape?: string;
  /** Whether spaces follow each delimiter, as people type them, and are no part of the values. */
  padded?: boolean;
}

const LF = 10;
const CR = 13;
const SPACE = 32;
const DOUBLE_QUOTE = 34;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', 0: '\0' };

/**
 * Finds the rows of CSV bytes, and stands on one at a time. It makes no strings unless asked, so that every row's line
 * and field count can be checked at close to the speed of a copy; DuckDB then splits only rows known to be sound.
 */
export class CsvScanner {
  bytes: Buffer = Buffer.alloc(0);
  start = 0;
  /** Where the row ends, before its line end. */
  end = 0;
  line = 0;
  fieldCount = 0;
  /** Whether an RFC 4180 parser would read the row's bytes as `cells()` does. */
  standard = true;
  problem: string | undefined;
  /** Where the next row starts. Whoever reads rows ahead moves these on. */
  next = 0;
  nextLine = 1;

  private joined = Buffer.alloc(0);

  private last = false;
  private readonly fieldEnds: number[] = [];
  private readonly special = new Uint8Array(256);
  private readonly delimiter: number;
  private readonly quote: number;
  private readonly escape: number;
  private readonly escaped: RegExp;

  constructor(
    private readonly url: string,
    private readonly dialect: Dialect,
  ) {
    this.delimiter = dialect.delimiter.charCodeAt(0);
    this.quote = dialect.quote?.charCodeAt(0) ?? -1;
    this.escape = dialect.escape?.charCodeAt(0) ?? -1;
    for (const byte of [LF, CR, DOUBLE_QUOTE, this.delimiter, this.escape]) this.special[byte] = 1;
    const pattern = (byte: number): string => (byte < 0 ? '(?!)' : `\\x${byte.toString(16).padStart(2, '0')}`);
    this.escaped = new RegExp(`${pattern(this.escape)}([^])|${pattern(this.quote)}{2}`, 'g');
  }

  feed(chunk: Buffer, last: boolean): void {
    const rest = this.bytes.subarray(this.next);
    if (rest.length > MAX_ROW_BYTES) throw rowTooLong(this.url, this.nextLine);
    if (rest.length === 0) this.bytes = chunk;
    else {
      // A fresh buffer for each chunk would cost more in garbage collection than the copy does.
      const length = rest.length + chunk.length;
      if (this.joined.length < length) this.joined = Buffer.allocUnsafe(length * 2);
      chunk.copy(this.joined, rest.copy(this.joined));
      this.bytes = this.joined.subarray(0, length);
    }
    this.next = 0;
    this.last = last;
  }

  /** Moves to the next row that holds anything. False means that the bytes fed so far have no more whole rows. */
  advance(): boolean {
    while (this.scanRow()) if (!this.isBlank()) return true;
    return false;
  }

  text(): string {
    return this.bytes.toString('utf8', this.start, this.end);
  }

  cells(): string[] {
    const { quote, escape } = this.dialect;
    const cells: string[] = [];
    for (let field = 0, from = this.start; field < Math.min(this.fieldCount, MAX_COLUMNS + 1); field++) {
      const to = this.fieldEnds[field] ?? 0;
      while (this.dialect.padded && field > 0 && from < to && this.bytes[from] === SPACE) from++;
      const text = this.bytes.toString('utf8', from, to);
      const quoted = quote !== undefined && text.startsWith(quote);
      const inner = quoted ? text.slice(1, text.lastIndexOf(quote)) : text;
      const unescape = (pair: string, after?: string): string =>
        after === undefined ? (quoted ? quote : pair) : (ESCAPES[after] ?? after);
      cells.push(quoted || escape ? inner.replace(this.escaped, unescape) : inner);
      from = to + 1;
    }
    return cells;
  }

  private isBlank(): boolean {
    for (let at = this.start; at < this.end; at++) {
      const byte = this.bytes[at] ?? 0;
      if (byte === this.quote) return this.cells().every((cell) => cell.trim() === '');
      // Old DOS tools end a file with Ctrl-Z.
      if (byte !== this.delimiter && byte !== SPACE && byte !== 9 && byte !== 26) return false;
    }
    return true;
  }

  private scanRow(): boolean {
    const { bytes, special, delimiter, quote, escape, fieldEnds } = this;
    const length = bytes.length;
    const padded = this.dialect.padded === true;
    let at = this.next;
    if (at >= length) return false;
    let fields = 0;
    let breaks = 0;
    this.standard = true;
    this.problem = undefined;
    for (;;) {
      if (at < length && bytes[at] === quote) {
        if (quote !== DOUBLE_QUOTE) this.standard = false;
        for (at++; ; at++) {
          if (at >= length) {
            if (!this.last) return false;
            throw unreadable(this.url, 'a quote is never closed. Mend it, or set `quote` to none.', this.nextLine);
          }
          const byte = bytes[at];
          if (byte === quote) {
            if (bytes[++at] !== quote) break;
          } else if (byte === escape) {
            this.standard = false;
            at++;
          } else if (byte === LF || (byte === CR && bytes[at + 1] !== LF)) breaks++;
        }
        for (; bytes[at] === SPACE && delimiter !== SPACE; at++) this.standard = false;
        if (at < length && bytes[at] !== delimiter && bytes[at] !== LF && bytes[at] !== CR) {
          this.problem = 'text follows a closing quote; double the quotes inside a field, or set `escape` or `quote`';
        }
      }
      let byte = LF;
      for (; at < length; at++) {
        const candidate = bytes[at] ?? 0;
        if (special[candidate] === 0) continue;
        if (candidate === delimiter || candidate === LF || candidate === CR) {
          byte = candidate;
          break;
        }
        this.standard = false;
        if (candidate === escape && bytes[++at] === LF) breaks++;
      }
      if (fields <= MAX_COLUMNS) fieldEnds[fields] = Math.min(at, length);
      fields++;
      if (byte !== delimiter) break;
      for (at++; padded && bytes[at] === SPACE; at++) this.standard = false;
    }
    // A CR at the very end may be half of a CRLF.
    if (!this.last && (at >= length || (at === length - 1 && bytes[at] === CR))) return false;
    if (at - this.next > MAX_ROW_BYTES) throw rowTooLong(this.url, this.nextLine);
    this.start = this.next;
    this.end = Math.min(at, length);
    this.next = this.end + (at < length - 1 && bytes[at] === CR && bytes[at + 1] === LF ? 2 : 1);
    this.line = this.nextLine;
    this.nextLine += breaks + 1;
    this.fieldCount = fields;
    return true;
  }
}
