import { addAbortSignal, Readable } from 'node:stream';
import * as s3 from '@aws-sdk/client-s3';
import type { Location } from '../operations/location.js';
import type { S3Session } from './s3-client.js';
import { explainingWrite, MAX_PARTS, multipartUpload, type UploadRef } from './s3-multipart.js';
import type { UploadKeeper, WriteOptions } from './store.js';

const PART_BYTES = 8 * 2 ** 20;
const BYTES_IN_FLIGHT = 4 * PART_BYTES;
// With no length to go by, parts grow this often, so that the 10,000 of them hold 880 GB.
const PARTS_PER_GROWTH = 500;

/** Cuts a stream into parts. Their buffers are used again, since the collector frees large ones too late. */
class PartReader {
  private readonly chunks: AsyncIterator<Uint8Array | string>;
  private readonly spare: ArrayBufferLike[] = [];
  private rest: Uint8Array = Buffer.alloc(0);

  constructor(
    body: Readable,
    private readonly expectedBytes = 0,
  ) {
    this.chunks = body[Symbol.asyncIterator]();
  }

  async hasMore(): Promise<boolean> {
    while (this.rest.length === 0) {
      const { done, value } = await this.chunks.next();
      if (done) return false;
      this.rest = typeof value === 'string' ? Buffer.from(value) : value;
    }
    return true;
  }

  async read(partIndex: number): Promise<Buffer> {
    const grown = PART_BYTES * (1 + Math.floor(partIndex / PARTS_PER_GROWTH));
    const size = this.expectedBytes ? Math.max(PART_BYTES, Math.ceil(this.expectedBytes / MAX_PARTS)) : grown;
    const spare = this.spare.pop();
    const part = spare?.byteLength === size ? Buffer.from(spare) : Buffer.allocUnsafeSlow(size);
    let filled = 0;
    while (filled < size && (await this.hasMore())) {
      const piece = this.rest.subarray(0, size - filled);
      part.set(piece, filled);
      filled += piece.length;
      this.rest = this.rest.subarray(piece.length);
    }
    return part.subarray(0, filled);
  }

  recycle(part: Buffer): void {
    this.spare.push(part.buffer);
  }
}

async function partsSoFar(
  { client, sending }: S3Session,
  upload: UploadRef,
  count: number,
): Promise<s3.CompletedPart[]> {
  const parts: s3.CompletedPart[] = [];
  for await (const { Parts = [], IsTruncated } of s3.paginateListParts({ client }, { ...upload }, sending)) {
    parts.push(...Parts.map(({ PartNumber, ETag, ChecksumCRC32 }) => ({ PartNumber, ETag, ChecksumCRC32 })));
    // The last page has a marker too, which the paginator would follow for ever.
    if (!IsTruncated) break;
  }
  if (parts[count - 1]?.PartNumber !== count) {
    throw Object.assign(new Error('The unfinished upload has lost parts.'), { name: 'NoSuchUpload' });
  }
  return parts.slice(0, count);
}

async function sendParts(
  session: S3Session,
  upload: UploadRef,
  {
    reader,
    first,
    keeper,
    explain,
  }: { reader: PartReader; first: Buffer; keeper: UploadKeeper | undefined; explain: (error: unknown) => never },
): Promise<s3.CompletedPart[]> {
  const sent = keeper?.resume ? await partsSoFar(session, upload, keeper.resume.parts).catch(explain) : [];
  let bytes = keeper?.resume?.bytes ?? 0;
  const inFlight: Promise<{ part: s3.CompletedPart; body: Buffer }>[] = [];
  const send = (body: Buffer): void => {
    const PartNumber = sent.length + inFlight.length + 1;
    const sending = session.client
      .send(new s3.UploadPartCommand({ ...upload, PartNumber, Body: body }), session.sending)
      .then(({ ETag, ChecksumCRC32 }) => ({ part: { PartNumber, ETag, ChecksumCRC32 }, body }), explain);
    sending.catch(() => undefined);
    inFlight.push(sending);
  };
  // Parts are collected in order, so that the position never has a gap behind it.
  const collectDownTo = async (count: number): Promise<void> => {
    while (inFlight.length > count && inFlight[0]) {
      const { part, body } = await inFlight[0];
      void inFlight.shift();
      sent.push(part);
      bytes += body.length;
      reader.recycle(body);
      keeper?.reached?.({ uploadId: upload.UploadId, parts: sent.length, bytes });
    }
  };
  try {
    for (let body = first; body.length > 0; body = await reader.read(sent.length + inFlight.length)) {
      send(body);
      await collectDownTo(Math.max(1, Math.floor(BYTES_IN_FLIGHT / body.length) - 1));
    }
    await collectDownTo(0);
    return sent;
  } finally {
    await collectDownTo(0).catch(() => Promise.allSettled(inFlight));
  }
}

/** Writes in one call if the body fits in a part, and else in parts, a few at a time. */
export async function writeObject(
  session: S3Session,
  location: Location,
  body: Uint8Array | Readable,
  options: WriteOptions,
): Promise<void> {
  const { client, access, sending } = session;
  const {
    keeper,
    createOnly,
    contentType: ContentType,
    contentEncoding: ContentEncoding,
    metadata: Metadata,
  } = options;
  const properties = { ContentType, ContentEncoding, Metadata, ...options.s3 };
  const explain = explainingWrite(location);
  const put = async (Body: Uint8Array): Promise<void> => {
    const target = { ...access, Bucket: location.bucket, Key: location.key, IfNoneMatch: createOnly ? '*' : undefined };
    await client.send(new s3.PutObjectCommand({ ...properties, ...target, Body }), sending).catch(explain);
  };
  if (body instanceof Uint8Array && body.length <= PART_BYTES) return put(body);

  const stream = body instanceof Uint8Array ? Readable.from([body]) : body;
  try {
    const reader = new PartReader(addAbortSignal(sending.abortSignal, stream), options.expectedBytes);
    const first = await reader.read(keeper?.resume?.parts ?? 0);
    if (!keeper?.resume && !(await reader.hasMore())) return await put(first);
    // The SDK then adds a CRC32 to each part, which S3 takes only if the upload declares it.
    const checksums = (await client.config.requestChecksumCalculation()) === 'WHEN_SUPPORTED';
    const declared = { ...properties, ChecksumAlgorithm: checksums ? ('CRC32' as const) : undefined };
    await multipartUpload(session, location, { keeper, createOnly, s3: declared }, (upload) => {
      return sendParts(session, upload, { reader, first, keeper, explain });
    });
  } finally {
    stream.destroy();
  }
}
