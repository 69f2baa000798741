import { Readable } from 'node:stream';
import { errorCode } from '../../connections/aws-errors.js';
import type { UploadPosition } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';
import { checkpointSlot } from '../s3/checkpoint-slot.js';
import type { Destination } from '../s3/destination.js';
import type { Attempts } from './attempts.js';
import type { Download, Version } from './download.js';

interface Unfinished {
  page: number;
  version: Version;
  upload: UploadPosition;
}

/** Streams one answer into its object, and keeps its position for the next attempt where the server allows ranges. */
export async function savePage(
  page: number,
  destination: Destination,
  fetch: (earlier?: { version: Version; offset: number }) => Promise<Download>,
  attempts: Attempts,
  context: ActivityContext,
): Promise<{ download: Download; bytes: number }> {
  const slot = checkpointSlot<Unfinished>(context, 'unfinished');
  const earlier = slot.get()?.page === page ? slot.get() : undefined;
  const download = await fetch(earlier && { version: earlier.version, offset: earlier.upload.bytes });
  const { answer, version, offset, length } = download;
  if (offset === 0) slot.set(undefined);

  let bytes = offset;
  const counted = async function* (): AsyncIterable<Buffer> {
    for await (const chunk of download.body as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      yield chunk;
    }
  };
  const reached = (upload: UploadPosition): void => {
    if (!version || upload.bytes === length) return;
    attempts.reached(page, upload.bytes);
    slot.set({ page, version, upload });
  };
  const survives = (error: unknown): boolean => {
    if (errorCode(error) === 'NoSuchUpload' || !attempts.willRetry(error)) slot.set(undefined);
    return slot.get() !== undefined;
  };
  try {
    await destination.write(
      Readable.from(counted(), { objectMode: false }),
      { contentType: answer.headers['content-type'], expectedBytes: length },
      { resume: offset > 0 ? earlier?.upload : undefined, reached, survives },
    );
  } finally {
    download.body.destroy();
  }
  slot.set(undefined);
  return { download, bytes };
}
