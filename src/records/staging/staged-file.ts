import { appendFileSync } from 'node:fs';
import { literal } from '../sql/text.js';

const BUFFER_BYTES = 2 ** 18;

export function csvCell(text: string | undefined): string {
  return text === undefined ? '' : `"${text.replaceAll('"', '""')}"`;
}

/** A scratch file of sound rows for DuckDB, each led by its place in the batch. Writes are short, so they block. */
export class StagedFile {
  rows = 0;
  bytes = 0;
  private longest = 0;
  private used = 0;
  private readonly buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  private readonly separator: number;

  constructor(
    readonly path: string,
    readonly delimiter: string,
  ) {
    this.separator = delimiter.charCodeAt(0);
  }

  add(at: number, source: Buffer, start: number, end: number): void {
    const { buffer } = this;
    const length = end - start;
    if (this.used + length + 20 > BUFFER_BYTES) this.flush();
    let used = this.used + 1;
    for (let power = 10; power <= at; power *= 10) used++;
    for (let digit = used, rest = at; digit > this.used;) {
      const tens = Math.floor(rest / 10);
      buffer[--digit] = 48 + rest - tens * 10;
      rest = tens;
    }
    buffer[used++] = this.separator;
    if (length < 96) {
      // For a short row, a loop is quicker than the call into native code.
      for (let from = start; from < end; from++) buffer[used++] = source[from]!;
    } else if (length + 20 <= BUFFER_BYTES) used += source.copy(buffer, used, start, end);
    else {
      appendFileSync(this.path, Buffer.concat([buffer.subarray(0, used), source.subarray(start, end)]));
      used = 0;
    }
    buffer[used++] = 10;
    this.used = used;
    this.rows++;
    this.bytes += length;
    if (length > this.longest) this.longest = length;
  }

  addText(at: number, text: string): void {
    const bytes = Buffer.from(text);
    this.add(at, bytes, 0, bytes.length);
  }

  flush(): void {
    appendFileSync(this.path, this.buffer.subarray(0, this.used));
    this.used = 0;
  }

  /** Reads it back with nothing left to guess. The first column is `_at`, and the others are text. */
  scan(columns: string[], quotes: 'none' | 'empty is null' | 'empty is text'): string {
    const quote = literal(quotes === 'none' ? '' : '"');
    const lineBytes = this.longest + 1024;
    return `read_csv(${literal(this.path)}, auto_detect = false, header = false, hive_partitioning = false,
      columns = {_at: 'BIGINT'${columns.map((name) => `, ${name}: 'VARCHAR'`).join('')}},
      delim = ${literal(this.delimiter)}, quote = ${quote}, escape = ${quote}, new_line = '\\n',
      allow_quoted_nulls = ${quotes === 'empty is null'}, max_line_size = ${lineBytes},
      buffer_size = ${Math.max(2 ** 22, lineBytes * 2)})`;
  }
}
