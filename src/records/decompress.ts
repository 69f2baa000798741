import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Decompress } from 'fzstd';
import { DrayageError } from '../operations/errors.js';
import type { FileCompression } from '../operations/records.js';
import { FREE_EXPANSION_BYTES, MAX_EXPANSION } from './limits.js';
import { messageOf, unreadable } from './problems.js';

/** Counts the stored bytes that lie behind the output so far. */
export interface Meter {
  consumed: number;
}

export function compressionOf(head: Buffer): FileCompression {
  const magic = head.toString('hex', 0, 4);
  // The second zstd form is a skippable frame, with which pzstd starts its files.
  return magic.startsWith('1f8b') ? 'gzip' : /^(28b52ffd|5.2a4d18)/.test(magic) ? 'zstd' : 'none';
}

async function* gunzip(url: string, stored: AsyncIterable<Buffer>, meter: Meter): AsyncGenerator<Buffer> {
  const inflater = createGunzip({ chunkSize: 2 ** 16 });
  try {
    for await (const chunk of pipeline(Readable.from(stored, { highWaterMark: 1 }), inflater, () => undefined)) {
      meter.consumed = inflater.bytesWritten;
      yield chunk;
    }
  } catch (error) {
    const damaged = error instanceof Error && 'code' in error && String(error.code).startsWith('Z_');
    throw damaged ? unreadable(url, `the gzip data is damaged or cut short (${error.message}).`) : error;
  }
}

// Four bytes of zstd can stand for 128 KB, and a push cannot be paused, so each push is small.
const ZSTD_SLICE = 2048;

async function* unzstd(url: string, stored: AsyncIterable<Buffer>, meter: Meter): AsyncGenerator<Buffer> {
  const output: Buffer[] = [];
  const decoder = new Decompress((chunk) => output.push(Buffer.from(chunk)));
  const push = (bytes: Uint8Array, last: boolean): Buffer[] => {
    try {
      decoder.push(bytes, last);
    } catch (error) {
      throw unreadable(url, `the zstd data is damaged or cut short (${messageOf(error)}).`);
    }
    meter.consumed += bytes.length;
    return output.splice(0);
  };
  for await (const chunk of stored) {
    for (let at = 0; at < chunk.length; at += ZSTD_SLICE) yield* push(chunk.subarray(at, at + ZSTD_SLICE), false);
  }
  yield* push(new Uint8Array(), true);
}

export async function* decompress(
  url: string,
  compression: FileCompression,
  stored: AsyncIterable<Buffer>,
  meter: Meter,
): AsyncGenerator<Buffer> {
  let produced = 0;
  for await (const chunk of compression === 'none'
    ? stored
    : { gzip: gunzip, zstd: unzstd }[compression](url, stored, meter)) {
    produced += chunk.length;
    if (compression === 'none') meter.consumed = produced;
    if (produced > FREE_EXPANSION_BYTES && produced > meter.consumed * MAX_EXPANSION) {
      throw new DrayageError(
        'LimitExceeded',
        `${url} expands to more than ${MAX_EXPANSION} times its size, which is the limit. If it is sound, store it uncompressed.`,
      );
    }
    yield chunk;
  }
}
