import { pipeline, Readable } from 'node:stream';
import { createGunzip, createZstdDecompress } from 'node:zlib';
import { DrayageError } from '../operations/errors.js';
import type { FileCompression } from '../operations/records.js';
import { FREE_EXPANSION_BYTES, MAX_EXPANSION } from './limits.js';
import { unreadable } from './problems.js';

const DECODERS = { gzip: createGunzip, zstd: createZstdDecompress };

/** Counts the stored bytes that lie behind the output so far. */
export interface Meter {
  consumed: number;
}

export function compressionOf(head: Buffer): FileCompression {
  const magic = head.toString('hex', 0, 4);
  // The second zstd form is a skippable frame, with which pzstd starts its files.
  return magic.startsWith('1f8b') ? 'gzip' : /^(28b52ffd|5.2a4d18)/.test(magic) ? 'zstd' : 'none';
}

async function* expand(
  url: string,
  compression: keyof typeof DECODERS,
  stored: AsyncIterable<Buffer>,
  meter: Meter,
): AsyncGenerator<Buffer> {
  const damaged = (why: string): Error => unreadable(url, `the ${compression} data is damaged or cut short (${why}).`);
  const decoder = DECODERS[compression]({ chunkSize: 2 ** 16 });
  let given = 0;
  const input = Readable.from(stored, { highWaterMark: 1 }).on('data', (chunk: Buffer) => (given += chunk.length));
  try {
    for await (const chunk of pipeline(input, decoder, () => undefined)) {
      meter.consumed = decoder.bytesWritten;
      yield chunk;
    }
  } catch (error) {
    throw error instanceof Error && 'code' in error && /^Z(STD)?_/.test(String(error.code))
      ? damaged(error.message)
      : error;
  }
  // The decoder stops in silence at a frame whose start is damaged.
  if (compression === 'zstd' && decoder.bytesWritten < given) throw damaged('bytes follow its last frame');
}

export async function* decompress(
  url: string,
  compression: FileCompression,
  stored: AsyncIterable<Buffer>,
  meter: Meter,
): AsyncGenerator<Buffer> {
  let produced = 0;
  for await (const chunk of compression === 'none' ? stored : expand(url, compression, stored, meter)) {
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
