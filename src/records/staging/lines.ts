import { open } from 'node:fs/promises';

/**
 * Calls `onLine` for each line of a scratch file from byte `from`, until it returns false. The bytes are reused, so
 * they hold only during the call.
 */
export async function forEachLine(
  path: string,
  from: number,
  signal: AbortSignal | undefined,
  onLine: (bytes: Buffer, start: number, end: number, position: number) => boolean | void,
): Promise<void> {
  const file = await open(path);
  try {
    let buffer = Buffer.allocUnsafe(2 ** 19);
    for (let position = from; ;) {
      signal?.throwIfAborted();
      const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
      const bytes = buffer.subarray(0, bytesRead);
      let start = 0;
      for (let end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1) {
        if (onLine(bytes, start, end, position + start) === false) return;
      }
      if (bytesRead < buffer.length) return;
      if (start === 0) buffer = Buffer.allocUnsafe(buffer.length * 4);
      position += start;
    }
  } finally {
    await file.close();
  }
}
