import { randomUUID } from 'node:crypto';
import { CRC32C } from '@google-cloud/storage';
import { type Answer, type Call, json, type Served } from '../server.js';
import { GoogleError, serveRoutes } from './api.js';

const PAGE_OBJECTS = 20;
const CHUNK_UNIT = 256 * 1024;

interface StoredObject {
  bytes: Buffer;
  resource: { name: string; generation: string; contentEncoding?: string; [field: string]: unknown };
}

interface Upload {
  bucket: string;
  name: string;
  fields: object;
  createOnly: boolean;
  chunks: Buffer[];
}

export class Buckets {
  private readonly buckets = new Map<string, Map<string, StoredObject>>();
  private generation = 1_700_000_000_000_000;

  create(name: string, objects: Record<string, string | Buffer> = {}): string {
    this.buckets.set(name, new Map());
    for (const [key, content] of Object.entries(objects)) this.put(name, key, content);
    return name;
  }

  objects(bucket: string): Map<string, StoredObject> {
    const objects = this.buckets.get(bucket);
    if (!objects) throw new GoogleError(404, 'notFound', 'The specified bucket does not exist.');
    return objects;
  }

  keys(bucket: string): string[] {
    return [...this.objects(bucket).keys()].sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  }

  get(bucket: string, name: string, generation?: string | null): StoredObject {
    const object = this.objects(bucket).get(name);
    if (object && (!generation || generation === object.resource.generation)) return object;
    throw new GoogleError(404, 'notFound', `No such object: ${bucket}/${name}`);
  }

  put(bucket: string, name: string, content: string | Buffer, fields: object = {}): StoredObject {
    const bytes = Buffer.from(content);
    const checksum = new CRC32C();
    checksum.update(bytes);
    const facts = { size: String(bytes.length), crc32c: checksum.toString(), updated: new Date().toISOString() };
    const object = { bytes, resource: { ...fields, ...facts, bucket, name, generation: String(++this.generation) } };
    this.objects(bucket).set(name, object);
    return object;
  }
}

function list(buckets: Buckets, bucket: string, query: URLSearchParams): Answer {
  const from = Buffer.from(query.get('pageToken') ?? query.get('startOffset') ?? '');
  const keys = buckets
    .keys(bucket)
    .filter((key) => key.startsWith(query.get('prefix') ?? '') && Buffer.compare(Buffer.from(key), from) >= 0);
  const items = keys.slice(0, PAGE_OBJECTS).map((key) => buckets.get(bucket, key).resource);
  return json({ items: items.length > 0 ? items : undefined, nextPageToken: keys[PAGE_OBJECTS] });
}

function download({ bytes, resource }: StoredObject, range: string | undefined): Answer {
  const [start = 0, end = bytes.length - 1] = range?.match(/\d+/g)?.map(Number) ?? [];
  if (range && start >= bytes.length) throw new GoogleError(416, 'requestedRangeNotSatisfiable', 'Bad range');
  const headers: Record<string, string> = resource.contentEncoding
    ? { 'content-encoding': resource.contentEncoding }
    : {};
  return { status: range ? 206 : 200, headers, body: bytes.subarray(start, end + 1) };
}

function takeChunk(buckets: Buckets, upload: Upload | undefined, { headers, body }: Call): Answer {
  if (!upload) throw new GoogleError(404, 'notFound', 'No such upload');
  const { bucket, name, fields, createOnly, chunks } = upload;
  const [, start, last, total] = /^bytes (?:(\d+)-(-?\d+|\*)|\*)\/(\d+|\*)$/.exec(headers['content-range'] ?? '') ?? [];
  const held = (): number => chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  if (start) chunks.push(body.subarray(held() - Number(start)));
  if (last !== '*' && Number(total) !== held()) {
    if (held() % CHUNK_UNIT !== 0) throw new GoogleError(400, 'invalid', 'A chunk must be a multiple of 256 KiB');
    return { status: 308, headers: held() > 0 ? { range: `bytes=0-${held() - 1}` } : {} };
  }
  if (createOnly && buckets.objects(bucket).has(name)) throw new GoogleError(412, 'conditionNotMet', 'It exists');
  return json(buckets.put(bucket, name, Buffer.concat(chunks), fields).resource);
}

/** Cloud Storage's JSON API over `buckets`. */
export function serveStorage(buckets: Buckets): Promise<Served> {
  const uploads = new Map<string, Upload>();
  return serveRoutes([
    [/^GET \/storage\/v1\/b\/([^/]+)\/o$/, ({ url }, bucket) => list(buckets, bucket, url.searchParams)],
    [
      /^(GET|DELETE) \/storage\/v1\/b\/([^/]+)\/o\/([^/]+)$/,
      ({ url: { searchParams }, headers }, method, bucket, name) => {
        const object = buckets.get(bucket, name, searchParams.get('generation'));
        if (method === 'GET') return searchParams.has('alt') ? download(object, headers.range) : json(object.resource);
        buckets.objects(bucket).delete(name);
        return { status: 204 };
      },
    ],
    [
      /^POST \/upload\/storage\/v1\/b\/([^/]+)\/o$/,
      ({ url, headers, body }, bucket) => {
        buckets.objects(bucket);
        const id = randomUUID();
        const fields = { contentType: headers['x-upload-content-type'], ...JSON.parse(String(body) || '{}') };
        const createOnly = url.searchParams.get('ifGenerationMatch') === '0';
        uploads.set(id, { bucket, name: url.searchParams.get('name') ?? '', fields, createOnly, chunks: [] });
        return { headers: { location: `${url.origin}${url.pathname}?upload_id=${id}` } };
      },
    ],
    [
      /^POST \/storage\/v1\/b\/([^/]+)\/o\/([^/]+)\/rewriteTo\/b\/([^/]+)\/o\/([^/]+)$/,
      ({ url }, bucket, name, toBucket, toName) => {
        const { bytes, resource } = buckets.get(bucket, name, url.searchParams.get('sourceGeneration'));
        return json({ done: true, resource: buckets.put(toBucket, toName, bytes, resource).resource });
      },
    ],
    [/^PUT \/upload\//, (call) => takeChunk(buckets, uploads.get(call.url.searchParams.get('upload_id') ?? ''), call)],
  ]);
}
