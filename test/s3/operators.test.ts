// What every store must do, on moto and on MinIO.
import { randomBytes } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { s3 as moto } from '../support/aws.js';
import { launchMinio } from '../support/minio.js';
import { LOST, startProxy } from '../support/proxy.js';
import { atEnd, failureOf, stack, unique } from '../support/stack.js';
import { activityRunner, connectionTo, MB, md5Of, ODD_KEYS, openUploads, PATH_LIKE_KEYS } from './helpers.js';

const servers = { moto: { url: stack.aws.endpoint, s3: moto } };
beforeAll(async () => {
  servers.MinIO = await launchMinio();
  atEnd(servers.MinIO.stop);
});

describe.each(['moto', 'MinIO'])('on %s', (server) => {
  const keys = server === 'moto' ? [...ODD_KEYS, ...PATH_LIKE_KEYS] : ODD_KEYS;
  let s3, proxy, run;
  beforeAll(async () => {
    ({ s3 } = servers[server]);
    proxy = await startProxy(servers[server].url);
    const other = connectionTo(servers[server === 'moto' ? 'MinIO' : 'moto'].url);
    run = activityRunner({ endpoint: proxy.url, config: { connections: { other } } });
  });

  async function bucketOf(objects = {}, client = s3) {
    const Bucket = unique('bucket');
    await client.createBucket({ Bucket });
    for (const [Key, Body] of Object.entries(objects)) await client.putObject({ Bucket, Key, Body: Buffer.from(Body) });
    return Bucket;
  }
  const keysIn = async (Bucket, Prefix) =>
    ((await s3.listObjectsV2({ Bucket, Prefix })).Contents ?? []).map(({ Key }) => Key);
  const bytesOf = async (Bucket, Key) =>
    Buffer.from(await (await s3.getObject({ Bucket, Key })).Body.transformToByteArray());
  const typeOf = async (promise) => (await failureOf(promise)).type;
  const filled = (names) => Object.fromEntries(names.map((name) => [name, name]));

  test('a bucket is created once and deleted once', async () => {
    const bucket = unique('bucket');
    expect(await run('createBucket', { bucket })).toEqual({ bucket, region: 'us-east-1', created: true });
    expect(await run('createBucket', { bucket: `s3://${bucket}/` })).toEqual({
      bucket,
      region: 'us-east-1',
      created: false,
    });
    expect(await run('deleteBucket', { bucket })).toEqual({ deleted: true });
    expect(await run('deleteBucket', { bucket, force: true })).toEqual({ deleted: false });
  });

  test('force removes versions, delete markers and open uploads', async () => {
    const Bucket = await bucketOf();
    await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Enabled' } });
    for (const Key of [...keys, ...keys]) await s3.putObject({ Bucket, Key, Body: 'x' });
    await s3.deleteObject({ Bucket, Key: keys[0] });
    await s3.createMultipartUpload({ Bucket, Key: 'open +upload' });
    expect(await typeOf(run('deleteBucket', { bucket: Bucket }))).toBe('BucketNotEmpty');
    expect(await run('deleteBucket', { bucket: Bucket, force: true })).toEqual({ deleted: true });
    expect((await failureOf(s3.headBucket({ Bucket }))).name).toBe('NotFound');
  });

  test('tags merge unless told to replace', async () => {
    const bucket = await bucketOf();
    expect(await run('getBucketTags', { bucket })).toEqual({ tags: {} });
    await run('putBucketTags', { bucket, tags: { team: 'data', year: 2024 } });
    await run('putBucketTags', { bucket, tags: [{ Key: 'empty', Value: '' }] });
    expect(await run('getBucketTags', { bucket })).toEqual({ tags: { team: 'data', year: '2024', empty: '' } });
    expect(await run('deleteBucketTags', { bucket, keys: ['year'] })).toEqual({ tags: { team: 'data', empty: '' } });
    await run('putBucketTags', { bucket, tags: { only: 'this' }, replace: true });
    expect((await s3.getBucketTagging({ Bucket: bucket })).TagSet).toEqual([{ Key: 'only', Value: 'this' }]);
    await run('deleteBucketTags', { bucket });
    expect(await run('getBucketTags', { bucket })).toEqual({ tags: {} });
    expect(await typeOf(run('getBucketTags', { bucket: `${bucket}x` }))).toBe('BucketNotFound');
  });

  test('odd keys are written, read, copied, listed, awaited and deleted as they are', async () => {
    const bucket = await bucketOf();
    const urls = (folder) => keys.map((key) => `s3://${bucket}/${folder}/${key}`);
    for (const [index, destination] of urls('a').entries()) {
      await run('createObject', { destination, text: destination });
      await run('copyObject', { source: destination, destination: urls('b')[index] });
    }
    const before = proxy.calls.length;
    const copied = await run('copyPrefix', {
      source: `s3://${bucket}/b/`,
      destination: `s3://${bucket}/c/`,
      match: '**',
    });
    // A copy that we signed wrongly would be sent again.
    const copies = proxy.calls.slice(before).filter(({ method }) => method === 'PUT');
    expect([copied.objectCount, copies.length]).toEqual([keys.length, keys.length]);
    for (const [index, source] of urls('c').entries())
      expect((await run('readObject', { source })).text).toBe(urls('a')[index]);
    expect((await run('listObjects', { prefix: `s3://${bucket}/c/` })).objects.map(({ url }) => url).sort()).toEqual(
      urls('c').sort(),
    );
    await run('deleteObjects', { keys: urls('a') });
    await run('deleteObjects', { prefix: `s3://${bucket}/b/` });
    expect((await keysIn(bucket)).sort()).toEqual(keys.map((key) => `c/${key}`).sort());
  });

  test('createObject encodes and compresses, and readObject undoes it', async () => {
    const bucket = await bucketOf();
    const [destination, encoding] = [`s3://${bucket}/a`, 'windows-1252'];
    await run('createObject', { destination, text: 'café', encoding, compression: 'gzip', contentType: 'text/csv' });
    expect(gunzipSync(await bytesOf(bucket, 'a'))).toEqual(Buffer.from('café', 'latin1'));
    expect(await run('readObject', { source: destination, encoding })).toMatchObject({
      text: 'café',
      contentType: 'text/csv',
    });
    expect(await typeOf(run('readObject', { source: destination }))).toBe('NotText');
    expect((await failureOf(run('createObject', { destination, text: '5 zł', encoding }))).message).toContain('"ł"');
    await run('createObject', { destination, base64: 'AP8=', compression: 'gzip', replace: true });
    const { base64 } = await run('readObject', { source: destination, as: 'base64' });
    expect([...gunzipSync(Buffer.from(base64, 'base64'))]).toEqual([0, 255]);
  });

  test('readObject refuses what would not fit in a payload', async () => {
    const bucket = await bucketOf({
      big: 'x'.repeat(MB + 1),
      bomb: gzipSync('x'.repeat(20 * MB)),
      escaped: '\x01'.repeat(MB / 2),
      empty: '',
    });
    for (const key of ['big', 'bomb', 'escaped'])
      expect(await typeOf(run('readObject', { source: `s3://${bucket}/${key}` }))).toBe('ObjectTooLarge');
    expect((await run('readObject', { source: `s3://${bucket}/empty` })).text).toBe('');
    expect(await typeOf(run('readObject', { source: `s3://${bucket}/none` }))).toBe('SourceNotFound');
  });

  test("createObject knows its own write from another's", async () => {
    const bucket = await bucketOf();
    const input = { destination: `s3://${bucket}/a`, text: 'mine' };
    const stopLosing = proxy.rule(async ({ method, forward }) =>
      method === 'PUT' ? (stopLosing(), await forward(), LOST) : undefined,
    );
    await run('createObject', input, { activityId: 'one' });
    await run('createObject', input, { activityId: 'one', attempt: 2 });
    expect(await typeOf(run('createObject', input))).toBe('ObjectExists');

    const stopRacing = proxy.rule(async ({ method }) => {
      if (method === 'PUT') await s3.putObject({ Bucket: bucket, Key: 'b', Body: 'theirs' });
    });
    expect(
      await typeOf(run('createObject', { destination: `s3://${bucket}/b`, text: 'mine' }).finally(stopRacing)),
    ).toBe('ObjectExists');
    expect(String(await bytesOf(bucket, 'b'))).toBe('theirs');
  });

  test.each([
    ['in one call', {}],
    ['in parts', { multipartAbove: 5 * MB }],
    ['through the worker', { destinationConnection: 'other' }],
  ])('a copy %s keeps content, type, metadata and tags', async (_, options) => {
    const client = options.destinationConnection ? servers[server === 'moto' ? 'MinIO' : 'moto'].s3 : s3;
    const [from, Bucket, Body] = [await bucketOf(), await bucketOf({}, client), randomBytes(11 * MB)];
    const kept = { ContentType: 'text/csv', CacheControl: 'no-cache', Metadata: { day: 'mon' } };
    await s3.putObject({ Bucket: from, Key: 'in/a +b', Body, ...kept, Tagging: 'a%20b=c%2Bd' });
    const input = { source: `s3://${from}/in/a +b`, destination: `s3://${Bucket}/out/`, ...options };
    expect(await run('copyObject', input)).toEqual({
      objectCount: 1,
      bytes: Body.length,
      destination: `s3://${Bucket}/out/a +b`,
    });
    const copied = await client.getObject({ Bucket, Key: 'out/a +b' });
    expect(copied).toMatchObject(kept);
    expect(copied.ETag.includes('-')).toBe(Object.keys(options).length > 0);
    expect(await md5Of(copied.Body)).toBe(await md5Of([Body]));
    expect((await client.getObjectTagging({ Bucket, Key: 'out/a +b' })).TagSet).toEqual([{ Key: 'a b', Value: 'c+d' }]);
    expect(await openUploads(client, Bucket)).toEqual([]);
  });

  test('copyObject takes a version, and replaces metadata when told', async () => {
    const Bucket = await bucketOf();
    await s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status: 'Enabled' } });
    const { VersionId: versionId } = await s3.putObject({ Bucket, Key: 'a', Body: 'old', Metadata: { was: 'here' } });
    await s3.putObject({ Bucket, Key: 'a', Body: 'new' });
    const input = { source: `s3://${Bucket}/a`, destination: `s3://${Bucket}/b`, versionId, metadata: { is: 'new' } };
    expect(await typeOf(run('copyObject', input))).toBe('InvalidInput');
    await run('copyObject', { ...input, metadataDirective: 'REPLACE' });
    expect(String(await bytesOf(Bucket, 'b'))).toBe('old');
    expect((await s3.headObject({ Bucket, Key: 'b' })).Metadata).toEqual({ is: 'new' });
  });

  test('copyPrefix takes a folder or a raw prefix, and never its own output', async () => {
    const bucket = await bucketOf(filled(['data/a', 'data/data/a', 'data2/b', 'env-1', 'env-2']));
    const copy = (source, destination, more) =>
      run('copyPrefix', { source: `s3://${bucket}/${source}`, destination: `s3://${bucket}/${destination}`, ...more });
    expect(await copy('data/', 'out/')).toEqual({ objectCount: 2, bytes: 17, skipped: 0 });
    await copy('env-', 'env-copied-', { rawPrefix: true });
    expect(await copy('env-', 'env-copied-', { rawPrefix: true })).toMatchObject({
      objectCount: 2,
      warnings: [expect.stringMatching(/^2 objects/)],
    });
    for (const refused of [
      ['data', 'out/'],
      ['data/', 'data/'],
      ['data/', 'data/in/', { rawPrefix: true }],
      ['data/', 'data/in/', { destinationConnection: 'default' }],
      ['data/', ''],
    ]) {
      expect(await typeOf(copy(...refused))).toBe('InvalidInput');
    }
    expect(await typeOf(copy('none/', 'out/'))).toBe('SourceNotFound');
    expect((await copy('none/', 'out/', { allowEmpty: true })).objectCount).toBe(0);
    expect(await keysIn(bucket)).toEqual([
      'data/a',
      'data/data/a',
      'data2/b',
      'env-1',
      'env-2',
      'env-copied-1',
      'env-copied-2',
      'out/a',
      'out/data/a',
    ]);
  });

  test('copyPrefix skips what exists, or what is unchanged', async () => {
    const bucket = await bucketOf({ 'a/1': 'same', 'a/2': 'new', 'a/3': 'x', 'b/1': 'same', 'b/2': 'old' });
    const input = { source: `s3://${bucket}/a/`, destination: `s3://${bucket}/b/` };
    expect(await run('copyPrefix', { ...input, skipExisting: true })).toMatchObject({ objectCount: 1, skipped: 2 });
    expect(String(await bytesOf(bucket, 'b/2'))).toBe('old');
    expect(await run('copyPrefix', { ...input, skipExisting: 'unchanged' })).toMatchObject({
      objectCount: 1,
      skipped: 2,
    });
    expect(String(await bytesOf(bucket, 'b/2'))).toBe('new');
  });

  test('deleteObjects deletes no more than it is told', async () => {
    const bucket = await bucketOf(filled(['a/1', 'a/2.tmp', 'ab']));
    const prefix = `s3://${bucket}/`;
    expect(await run('deleteObjects', { keys: [] })).toEqual({ objectCount: 0 });
    for (const input of [
      { prefix: '' },
      { prefix },
      { prefix: `s3://${bucket}` },
      { prefix: `${prefix}a` },
      { from: '2020-01-01' },
      { keys: [prefix] },
      { keys: [], prefix: `${prefix}a/` },
    ]) {
      expect(await typeOf(run('deleteObjects', input))).toBe('InvalidInput');
    }
    // An hour from now, written in a zone that is five hours behind.
    const soon = new Date(Date.now() - 4 * 3_600_000).toISOString().replace('Z', '-05:00');
    expect(await run('deleteObjects', { prefix: `${prefix}a/`, from: soon })).toEqual({ objectCount: 0 });
    expect(await run('deleteObjects', { prefix: `${prefix}a/`, to: soon, match: '*.tmp' })).toEqual({ objectCount: 1 });
    expect(await keysIn(bucket)).toEqual(['a/1', 'ab']);
    expect(await run('deleteObjects', { prefix, wholeBucket: true })).toEqual({ objectCount: 2 });
  });

  test('lists are filtered, paged, or written to a manifest', async () => {
    const bucket = await bucketOf({
      ...filled(['p/a.csv', 'p/b.txt', 'p/x/c.csv', 'p/x/d.csv', 'p/y z/e.csv']),
      'p/empty/': '',
    });
    const prefix = `s3://${bucket}/p/`;
    const objects = async (input) =>
      (await run('listObjects', { prefix, ...input })).objects.map(({ key }) => key.slice(2));
    const folders = async (input) =>
      (await run('listPrefixes', { prefix, ...input })).prefixes.map(({ key }) => key.slice(2));
    expect(await objects({ delimiter: '/' })).toEqual(['a.csv', 'b.txt']);
    expect(await objects({ match: '?.csv' })).toEqual(['a.csv']);
    expect(await objects({ match: '**/[!a].csv', from: '2020-01-01' })).toEqual(['x/c.csv', 'x/d.csv', 'y z/e.csv']);
    expect(await objects({ to: '2020-01-01 08:00:00' })).toEqual([]);
    expect(await run('listObjects', { prefix, pageSize: 3 })).toMatchObject({
      objectCount: 3,
      truncated: true,
      next: 'p/x/c.csv',
    });
    expect(await run('listObjects', { prefix, pageSize: 2, after: 'p/x/c.csv' })).toMatchObject({
      objectCount: 2,
      truncated: false,
    });
    expect(await folders()).toEqual(['empty/', 'x/', 'y z/']);
    expect(await folders({ after: 'p/x/' })).toEqual(['y z/']);
    expect(await folders({ match: '{x,q}', from: '2020-01-01' })).toEqual(['x/']);
    expect(await folders({ to: '2020-01-01' })).toEqual([]);

    const input = { prefix, manifest: `${prefix}list.jsonl` };
    await run('listObjects', input);
    expect(await typeOf(run('listObjects', input))).toBe('ObjectExists');
    expect(await run('listObjects', { ...input, replace: true })).toMatchObject({
      objects: [],
      objectCount: 5,
      truncated: false,
    });
    const lines = String(await bytesOf(bucket, 'p/list.jsonl'))
      .trim()
      .split('\n');
    expect(lines.map((line) => JSON.parse(line).key.slice(2))).toEqual([
      'a.csv',
      'b.txt',
      'x/c.csv',
      'x/d.csv',
      'y z/e.csv',
    ]);
  });

  test('transformObject reads and writes a bucket', async () => {
    const bucket = await bucketOf({ 'a.csv': 'Name,Age\nJane,30\nJoe,4\n' });
    const select = "SELECT * FROM s3object s WHERE s.Name = 'Jane'";
    await run('transformObject', { source: `s3://${bucket}/a.csv`, destination: `s3://${bucket}/b.csv`, select });
    expect(String(await bytesOf(bucket, 'b.csv'))).toBe('Jane,30\n');
  });
});
