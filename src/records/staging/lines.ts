import { appendFileSync } from 'node:fs';
import { open } from 'node:fs/promises';

/**
 * Calls `onLine` for each line of a scratch file from byte `from`, until it returns false. The bytes are reused, so
 * they hold only during the call.
 */
export async function forEachLine(
  path: string,
  from: number,
  signal: AbortSignal | undefined,
  onLine: (bytes: Buffer, start: number, end: number) => boolean | void,
  afterChunk?: () => Promise<void>,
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
        if (onLine(bytes, start, end) === false) return;
      }
      if (bytesRead < buffer.length) return;
      if (start === 0) buffer = Buffer.allocUnsafe(buffer.length * 4);
      position += start;
      await afterChunk?.();
    }
  } finally {
    await file.close();
  }
}

/** A scratch file of lines. Writes are short, so they block. */
export class LineFile {
  bytes = 0;
  private buffer: Buffer | undefined;
  private used = 0;

  constructor(
    readonly path: string,
    private readonly bufferBytes: number,
  ) {}

  add(source: Buffer, start: number, end: number): void {
    const length = end - start + 1;
    if (this.used + length > this.bufferBytes) this.write();
    if (!this.buffer || this.buffer.length < length)
      this.buffer = Buffer.allocUnsafe(Math.max(length, this.bufferBytes));
    this.used += source.copy(this.buffer, this.used, start, end);
    this.buffer[this.used++] = 10;
    this.bytes += length;
    if (length > this.bufferBytes) this.flush();
  }

  /** Writes what is pending, and lets go of the buffer. */
  flush(): void {
    this.write();
    this.buffer = undefined;
  }

  private write(): void {
    appendFileSync(this.path, this.buffer?.subarray(0, this.used) ?? '');
    this.used = 0;
  }
}
