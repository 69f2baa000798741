import { closeSync, constants, openSync, truncateSync, writeSync } from 'node:fs';
import { copyPlainRow } from '../csv/plain-rows.js';
import type { CsvScanner } from '../csv/scanner.js';
import { literal } from '../sql/text.js';
import { wordsOf } from '../words.js';

const BUFFER_BYTES = 2 ** 18;
const LEAD_BYTES = 40;
const PLAIN_ROW_BYTES = 4096;
const FOUR_DIGITS = Int32Array.from({ length: 1e4 }, (_, value) =>
  Buffer.from(String(value).padStart(4, '0')).readInt32LE(),
);

/** Cells that we write ourselves are quoted with a control character, as JSON is full of double quotes to escape. */
const OWN_QUOTE = '\x02';
const QUOTES = { none: '', csv: '"', own: OWN_QUOTE };

export function ownCell(text: string | undefined): string {
  if (text === undefined) return '';
  return OWN_QUOTE + (text.includes(OWN_QUOTE) ? text.replaceAll(OWN_QUOTE, OWN_QUOTE + OWN_QUOTE) : text) + OWN_QUOTE;
}

/**
 * A scratch file of sound rows for DuckDB, each led by its place in the batch. Writes are short, so they block.
 * It writes over whatever the path holds, which takes a quarter of the time that a new file does.
 */
export class StagedFile {
  rows = 0;
  bytes = 0;
  private longest = PLAIN_ROW_BYTES;
  private used = 0;
  private written = 0;
  private readonly buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  private readonly words = new DataView(this.buffer.buffer);
  private readonly separator: number;

  constructor(
    readonly path: string,
    readonly delimiter: string,
  ) {
    this.separator = delimiter.charCodeAt(0);
  }

  /** A `line` above 0 is written as a column after the place. */
  add(at: number, source: Buffer, start: number, end: number, line = 0): void {
    const { buffer } = this;
    const length = end - start;
    if (this.used + length + LEAD_BYTES > BUFFER_BYTES) this.write();
    let used = this.writeNumber(at, this.used);
    if (line > 0) used = this.writeNumber(line, used);
    if (length < 256 && end + 4 <= source.length) {
      // For a short row, a loop over words is quicker than the call into native code. It may copy a little too much.
      const { words } = this;
      const [sourceWords, from] = [wordsOf(source), source.byteOffset + start];
      for (let offset = 0; offset < length; offset += 4)
        words.setInt32(used + offset, sourceWords.getInt32(from + offset, true), true);
      used += length;
    } else if (length + LEAD_BYTES <= BUFFER_BYTES) used += source.copy(buffer, used, start, end);
    else {
      this.write(buffer.subarray(0, used));
      this.write(source.subarray(start, end));
      used = 0;
    }
    this.endRow(used, length);
  }

  /** Takes the rows ahead of the scanner for as long as they are plain. A row's place is `base` plus its line. */
  addPlainRows(scanner: CsvScanner, base: number, width: number): void {
    const { bytes } = scanner;
    const { words, separator } = this;
    const [source, offset] = [wordsOf(bytes), bytes.byteOffset];
    let { next, nextLine } = scanner;
    // A row that starts with a delimiter or a space may be blank, which the scanner decides.
    while (next < bytes.length && (bytes[next] ?? 0) > 34 && bytes[next] !== separator) {
      if (this.used + PLAIN_ROW_BYTES + LEAD_BYTES > BUFFER_BYTES) this.write();
      const start = this.writeNumber(base + nextLine, this.used);
      const room = Math.min(PLAIN_ROW_BYTES, bytes.length - next - 1);
      const length = copyPlainRow(source, offset + next, words, start, room, separator, width);
      if (length < 0) break;
      this.endRow(start + length, length);
      next += length + (bytes[next + length] === 13 && bytes[next + length + 1] === 10 ? 2 : 1);
      nextLine++;
    }
    scanner.next = next;
    scanner.nextLine = nextLine;
  }

  addText(at: number, text: string): void {
    // A character takes at most three bytes.
    const most = text.length * 3 + LEAD_BYTES;
    if (most > BUFFER_BYTES) {
      const bytes = Buffer.from(text);
      return this.add(at, bytes, 0, bytes.length);
    }
    if (this.used + most > BUFFER_BYTES) this.write();
    const start = this.writeNumber(at, this.used);
    const length = this.buffer.write(text, start);
    this.endRow(start + length, length);
  }

  flush(): void {
    this.write();
    truncateSync(this.path, this.written);
  }

  /**
   * Reads it back with nothing left to guess. The first column is `_at`, and the others are text. In CSV,
   * an empty cell is NULL even if it is quoted.
   */
  scan(columns: string[], quotes: keyof typeof QUOTES): string {
    const quote = literal(QUOTES[quotes]);
    const lineBytes = this.longest + 1024;
    return `read_csv(${literal(this.path)}, auto_detect = false, header = false, hive_partitioning = false,
      columns = {_at: 'BIGINT'${columns.map((name) => `, ${name}: 'VARCHAR'`).join('')}},
      delim = ${literal(this.delimiter)}, quote = ${quote}, escape = ${quote}, new_line = '\\n',
      allow_quoted_nulls = ${quotes === 'csv'}, max_line_size = ${lineBytes},
      buffer_size = ${Math.max(2 ** 22, lineBytes * 2)})`;
  }

  private endRow(end: number, length: number): void {
    this.buffer[end] = 10;
    this.used = end + 1;
    this.rows++;
    this.bytes += length;
    if (length > this.longest) this.longest = length;
  }

  private write(bytes: Buffer = this.buffer.subarray(0, this.used)): void {
    const file = openSync(this.path, constants.O_WRONLY | constants.O_CREAT);
    try {
      for (let done = 0; done < bytes.length;) done += writeSync(file, bytes, done, undefined, this.written + done);
    } finally {
      closeSync(file);
    }
    this.written += bytes.length;
    this.used = 0;
  }

  /** Padded to eight digits, which take two stores. */
  private writeNumber(value: number, start: number): number {
    let end = start;
    if (value >= 1e8) end += this.buffer.write(String(Math.floor(value / 1e8)), start, 'latin1');
    const low = (value < 1e8 ? value : value % 1e8) | 0;
    this.words.setInt32(end, FOUR_DIGITS[(low / 1e4) | 0] ?? 0, true);
    this.words.setInt32(end + 4, FOUR_DIGITS[low % 1e4] ?? 0, true);
    end += 8;
    this.buffer[end] = this.separator;
    return end + 1;
  }
}
