import { isUtf8 } from 'node:buffer';
import { addAbortSignal } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import iconv from 'iconv-lite';
import { DrayageError } from '../operations/errors.js';
import type { FileCompression, ReaderOptions } from '../operations/records.js';
import { compressionOf, decompress } from './decompress.js';
import { excerpt, unreadable } from './problems.js';
import type { SourceFile } from './types.js';

const CHUNK_BYTES = 2 ** 20;

/** A file's bytes after decompression. */
export interface Content {
  url: string;
  compression: FileCompression;
  /** The first chunk, which `chunks` yields too. */
  head: Buffer;
  /** A chunk's bytes hold only until the chunk after the next is asked for. */
  chunks: AsyncIterable<Buffer>;
  /** About how much of the stored file has been read. It is 1 only at the last chunk. */
  fractionRead(): number;
}

/** Content as valid UTF-8, with no byte order mark. */
export interface Text extends Content {
  /** What was changed to make it so. */
  conversion?: string;
}

/**
 * Cuts at fixed places, however the bytes arrived, so that a file always falls into the same stretches. After the first
 * chunk two buffers take turns, since fresh ones keep the garbage collector busy.
 */
async function* inChunks(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const turns: Buffer[] = [];
  let pieces: Buffer[] = [];
  let [length, count] = [0, 0];
  for await (let piece of source) {
    while (length + piece.length >= CHUNK_BYTES) {
      const chunk = (turns[count === 0 ? 2 : count % 2] ??= Buffer.allocUnsafe(CHUNK_BYTES));
      [...pieces, piece].reduce((at, bytes) => at + bytes.copy(chunk, at), 0);
      yield chunk;
      count++;
      [piece, pieces, length] = [piece.subarray(CHUNK_BYTES - length), [], 0];
    }
    pieces.push(piece);
    length += piece.length;
  }
  if (length > 0) yield Buffer.concat(pieces);
}

async function* withWholeMagic(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (const piece of source) {
    const bytes: Buffer = start ? Buffer.concat([start, piece]) : piece;
    start = start && bytes.length < 4 ? bytes : undefined;
    if (!start) yield bytes;
  }
  if (start) yield start;
}

async function peek(source: AsyncGenerator<Buffer>): Promise<Pick<Content, 'head' | 'chunks'>> {
  const first = await source.next();
  const head = first.done ? Buffer.alloc(0) : first.value;
  async function* chunks(): AsyncGenerator<Buffer> {
    yield head;
    yield* source;
  }
  return { head, chunks: chunks() };
}

export async function withContent<T>(
  file: SourceFile,
  options: ReaderOptions,
  signal: AbortSignal | undefined,
  use: (content: Content) => Promise<T>,
): Promise<T> {
  const stream = await file.open();
  try {
    const stored = await peek(withWholeMagic(signal ? addAbortSignal(signal, stream) : stream));
    const compression = compressionOf(stored.head);
    if (options.compression && options.compression !== compression && file.size > 0) {
      throw unreadable(file.url, `\`compression\` is ${options.compression}, but the file's is ${compression}.`);
    }
    const meter = { consumed: 0 };
    let ended = false;
    async function* paced(): AsyncGenerator<Buffer> {
      for await (const chunk of inChunks(decompress(file.url, compression, stored.chunks, meter))) {
        ended = chunk.length < CHUNK_BYTES;
        yield chunk;
        await setImmediate();
        signal?.throwIfAborted();
      }
    }
    const fractionRead = (): number => (ended || file.size === 0 ? 1 : Math.min(meter.consumed / file.size, 0.999));
    return await use({ url: file.url, compression, ...(await peek(paced())), fractionRead });
  } finally {
    stream.destroy();
    signal?.throwIfAborted();
  }
}

function wrongEncoding(url: string, text: string, encoding: string): DrayageError {
  const at = text.indexOf('\ufffd');
  const near = text.slice(Math.max(text.lastIndexOf('\n', at) + 1, at - 40), at + 15).split(/[\r\n]/)[0] ?? '';
  return unreadable(url, `the text is not ${encoding}, near ${excerpt(near)}. Set \`encoding\`, such as windows-1252.`);
}

async function* checkedUtf8({ url, chunks }: Content, skip: number): AsyncGenerator<Buffer> {
  let carry: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = (carry.length > 0 ? Buffer.concat([carry, chunk]) : chunk).subarray(skip);
    skip = 0;
    // A chunk can end inside a character, whose bytes then wait for the next.
    const cut = [0, 1, 2, 3].find((back) => isUtf8(bytes.subarray(0, Math.max(0, bytes.length - back))));
    if (cut === undefined || (cut > 0 && bytes.length < CHUNK_BYTES / 2))
      throw wrongEncoding(url, bytes.toString(), 'UTF-8');
    carry = bytes.subarray(bytes.length - cut);
    yield bytes.subarray(0, bytes.length - cut);
  }
  if (carry.length > 0) throw wrongEncoding(url, carry.toString(), 'UTF-8');
}

async function* converted({ url, chunks }: Content, encoding: string): AsyncGenerator<Buffer> {
  if (!iconv.encodingExists(encoding))
    throw new DrayageError('InvalidInput', `\`encoding\` ${excerpt(encoding)} is unknown. Try windows-1252.`);
  const decoder = iconv.getDecoder(encoding);
  const checked = (text = ''): Buffer => {
    if (text.includes('\ufffd')) throw wrongEncoding(url, text, encoding);
    return Buffer.from(text);
  };
  for await (const chunk of chunks) yield checked(decoder.write(chunk));
  yield checked(decoder.end());
}

const NOT_TEXT: [magic: RegExp, reason: string][] = [
  [/^5041523115/, 'this is a Parquet file. Set `format` to parquet.'],
  [/^(504b0304|d0cf11e0)/, 'this is a zip archive or an Excel workbook. Save the data as CSV.'],
  [/^e00100ea/, 'this is binary Ion. Only Ion text is read, as DynamoDB exports it.'],
  [/^(..00..00|00..00..)/, 'the text is not UTF-8. Set `encoding`, such as utf-16le.'],
];

export async function textOf(content: Content, { encoding }: ReaderOptions): Promise<Text> {
  const magic = content.head.toString('hex', 0, 5);
  if (magic.startsWith('efbbbf')) {
    return { ...content, ...(await peek(checkedUtf8(content, 3))), conversion: 'it starts with a byte order mark' };
  }
  const other = /^(fffe|feff)/.test(magic) ? 'utf-16' : /^utf-?8$/i.test(encoding ?? 'utf8') ? undefined : encoding;
  if (other) return { ...content, ...(await peek(converted(content, other))), conversion: `its encoding is ${other}` };
  const refusal = NOT_TEXT.find(([pattern]) => pattern.test(magic));
  if (refusal) throw unreadable(content.url, refusal[1]);
  return { ...content, ...(await peek(checkedUtf8(content, 0))) };
}
