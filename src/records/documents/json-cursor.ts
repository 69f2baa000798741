import { MAX_ROW_BYTES, rowTooLong } from '../limits.js';
import { excerpt, unreadable } from '../problems.js';

const [TAB, LF, CR, SPACE, QUOTE, COMMA, BACKSLASH] = [9, 10, 13, 32, 34, 44, 92];
// With bit 32 set, square brackets equal their curly ones.
const [OPENING, CLOSING] = [123, 125];

/** Steps through a JSON document of any size, holding one value at a time. */
export class JsonCursor {
  line = 1;
  private bytes: Buffer = Buffer.alloc(0);
  private at = 0;
  private readonly chunks: AsyncIterator<Buffer>;

  constructor(
    private readonly url: string,
    chunks: AsyncIterable<Buffer>,
  ) {
    this.chunks = chunks[Symbol.asyncIterator]();
  }

  /** The next character that is not white space, or undefined at the end. */
  async peek(): Promise<string | undefined> {
    do {
      for (; this.at < this.bytes.length; this.at++) {
        const byte = this.bytes[this.at] ?? 0;
        if (byte === LF) this.line++;
        else if (byte !== SPACE && byte !== CR && byte !== TAB) return String.fromCharCode(byte);
      }
    } while (await this.refill());
    return undefined;
  }

  async take(character: string): Promise<boolean> {
    if ((await this.peek()) !== character) return false;
    this.at++;
    return true;
  }

  async expect(character: string): Promise<void> {
    if (!(await this.take(character))) this.fail();
  }

  fail(): never {
    const rest = this.bytes.toString('utf8', this.at, this.at + 20);
    throw unreadable(
      this.url,
      rest ? `the JSON is not valid at ${excerpt(rest)}.` : 'the JSON is cut short.',
      this.line,
    );
  }

  /** Passes over the next value by its quotes and brackets alone, and gives its bytes if they are to be kept. */
  async value(keep: boolean): Promise<Buffer> {
    if (!/["[{\dtfn-]/.test((await this.peek()) ?? '')) this.fail();
    const { line } = this;
    const state = { depth: 0, inString: false, escaped: false };
    const pieces: Buffer[] = [];
    for (let length = 0; ;) {
      const start = this.at;
      const ended = this.scan(state);
      const piece = this.bytes.subarray(start, this.at);
      if (keep) pieces.push(ended ? piece : Buffer.from(piece));
      if (keep && (length += this.at - start) > MAX_ROW_BYTES) throw rowTooLong(this.url, line);
      if (ended) break;
      if (await this.refill()) continue;
      if (state.depth > 0 || state.inString) throw unreadable(this.url, 'the JSON that starts here never ends.', line);
      break;
    }
    return pieces[0] && pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
  }

  private scan(state: { depth: number; inString: boolean; escaped: boolean }): boolean {
    const { bytes } = this;
    let { depth, inString, escaped } = state;
    let { at } = this;
    let ended = false;
    while (!ended && at < bytes.length) {
      const byte = bytes[at++] ?? 0;
      if (inString) {
        if (escaped) escaped = false;
        else if (byte === BACKSLASH) escaped = true;
        else if (byte === QUOTE) [inString, ended] = [false, depth === 0];
      } else if (byte === QUOTE) inString = true;
      else if ((byte | 32) === OPENING) depth++;
      else if (depth === 0) {
        ended = byte <= SPACE || byte === COMMA || (byte | 32) === CLOSING;
        if (ended) at--;
      } else if ((byte | 32) === CLOSING) ended = --depth === 0;
      else if (byte === LF) this.line++;
    }
    this.at = at;
    Object.assign(state, { depth, inString, escaped });
    return ended;
  }

  private async refill(): Promise<boolean> {
    const next = await this.chunks.next();
    this.bytes = next.done ? Buffer.alloc(0) : next.value;
    this.at = 0;
    return !next.done;
  }
}
