import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/connections/config.js';
import { Connections } from '../../src/connections/connections.js';
import { explainingGoogle } from '../../src/connections/google-errors.js';
import { openGcsStore } from '../../src/storage/gcs.js';
import { Buckets, serveStorage } from '../stand-ins/google/storage.js';
import { atEnd, failureOf, unique } from '../support/stack.js';

const buckets = new Buckets();
const server = await serveStorage(buckets);
atEnd(server.stop);
const config = await loadConfig({ connections: { default: { type: 'google', storageEmulator: server.url } } });
const store = await openGcsStore({}, { connections: new Connections(config), signal: new AbortController().signal });
const at = (bucket, key) => ({ scheme: 'gs', bucket, key });
const newBucket = (objects) => buckets.create(unique('bucket'), objects);

test.each([0, 5, 8 * 2 ** 20, 17 * 2 ** 20])('%i bytes come back as they were written', async (size) => {
  const location = at(newBucket(), "a b/it's?#%2F+ü/../x:1.json");
  const bytes = randomBytes(size);
  await store.write(location, Readable.from(size > 0 ? [bytes] : []), { contentType: 'a/b', metadata: { k: 'v' } });
  expect(await store.head(location)).toMatchObject({ ...location, size, contentType: 'a/b', metadata: { k: 'v' } });
  expect((await buffer(await store.read(location))).equals(bytes)).toBe(true);
  expect(await buffer(await store.read(location, { range: { start: 1, end: 3 } }))).toEqual(bytes.subarray(1, 4));
});

test('a gzip-encoded object is read as it is stored', async () => {
  const location = at(newBucket(), 'x');
  await store.write(location, gzipSync('text'), { contentEncoding: 'gzip' });
  expect(await buffer(await store.read(location))).toEqual(gzipSync('text'));
});

test('a body that breaks off leaves no object, and its own error', async () => {
  const bucket = newBucket();
  const broken = new Error('cut');
  async function* body() {
    for (let n = 0; n < 10; n++) yield Buffer.alloc(2 ** 20);
    throw broken;
  }
  expect(await failureOf(store.write(at(bucket, 'x'), Readable.from(body())))).toBe(broken);
  await store.write(at(bucket, 'later'), Buffer.alloc(9 * 2 ** 20));
  expect(buckets.keys(bucket)).toEqual(['later']);
});

test('createOnly keeps what is there, and a pinned read or copy notices an overwrite', async () => {
  const location = at(newBucket({ x: 'old' }), 'x');
  const { etag } = await store.head(location);
  expect((await failureOf(store.write(location, Buffer.from('new'), { createOnly: true }))).type).toBe('ObjectExists');
  expect(await text(await store.read(location, { etag }))).toBe('old');
  await store.copy({ ...location, etag }, { ...location, key: '/a copy' });
  expect(await text(await store.read({ ...location, key: '/a copy' }))).toBe('old');
  await store.write(location, Buffer.from('new'));
  expect((await failureOf(store.copy({ ...location, etag }, location))).type).toBe('SourceChanged');
  expect((await failureOf(store.read(location, { etag }))).type).toBe('SourceChanged');
});

test('lists every page after a key, and purges one folder', async () => {
  const keys = Array.from({ length: 50 }, (_, n) => `in/${100 + n}`);
  const bucket = newBucket(Object.fromEntries([...keys, 'in2'].map((key) => [key, 'x'])));
  const listed = await Readable.from(store.list(at(bucket, 'in/'), 'in/104')).toArray();
  expect(listed.flat().map(({ key }) => key)).toEqual(keys.slice(5));
  await store.purge(at(bucket, 'in/'));
  expect(buckets.keys(bucket)).toEqual(['in2']);
});

test('a missing bucket is not a missing object', async () => {
  expect(await store.head(at(newBucket(), 'x'))).toBeUndefined();
  expect((await failureOf(store.head(at('absent', 'x')))).type).toBe('BucketNotFound');
  expect((await failureOf(store.write(at('absent', 'x'), Buffer.from('x')))).type).toBe('BucketNotFound');
});

test("an upload's address stays out of messages", () => {
  const error = new Error('request to /o?upload_id=AbC-123 failed');
  expect(() => explainingGoogle('write')(error)).toThrow('Cannot write: request to /o?upload_id=[secret] failed');
});
