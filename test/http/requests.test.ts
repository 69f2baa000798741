import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { AddressGuard } from '../../src/activities/http/addresses.js';
import { activityRunner } from '../s3/helpers.js';
import { listKeys, makeBucket, readText, s3 } from '../support/aws.js';
import { serve } from '../support/proxy.js';
import { failureOf } from '../support/stack.js';

const SECRET = 'tok/en+42=zebra';
const run = activityRunner();
let bucket;
let objects = 0;
beforeAll(async () => void (bucket = await makeBucket()));

const fresh = (name = '') => `s3://${bucket}/${objects++}-${name}`;
const stored = (url) => readText(bucket, url.slice(`s3://${bucket}/`.length));

/** A server that records its requests. `answer` returns `[status, headers, body]`. */
async function api(answer) {
  const seen = [];
  const url = await serve(async (request, response) => {
    const call = { method: request.method, url: request.url, headers: request.headers, body: await text(request) };
    seen.push(call);
    const [status, headers, body] = answer({ ...call, query: new URL(request.url, url).searchParams });
    response.writeHead(status, headers).end(body);
  });
  return { url, seen };
}

const through = (connection) => activityRunner({ config: { connections: { api: { type: 'http', ...connection } } } });

describe('the request', () => {
  test('has its method, query, headers and body, and the object has the type of the answer', async () => {
    const { url, seen } = await api(() => [201, { 'content-type': 'text/csv' }, 'a,é']);
    const destination = fresh('a b+c#?.csv');
    const input = {
      url: `${url}/x?sig=a%20b~`,
      method: 'put',
      query: { q: 'a&b', n: [1, 2] },
      headers: { 'X-Day': 7 },
      jsonBody: { a: 1 },
    };
    expect(await run('httpToObject', { ...input, destination })).toEqual({ bytes: 4, objectCount: 1, destination });
    expect(seen).toMatchObject([
      {
        method: 'PUT',
        url: '/x?sig=a%20b~&q=a%26b&n=1&n=2',
        body: '{"a":1}',
        headers: { 'x-day': '7', 'content-type': 'application/json' },
      },
    ]);
    expect(await stored(destination)).toBe('a,é');
    expect((await s3.headObject({ Bucket: bucket, Key: destination.split('/')[3] })).ContentType).toBe('text/csv');
  });

  test('is not sent if the destination is taken or its bucket is missing', async () => {
    const { url, seen } = await api(() => [200, {}, 'new']);
    const taken = await makeBucket({ a: 'old' });
    expect((await failureOf(run('httpToObject', { url, destination: `s3://${taken}/a` }))).type).toBe('ObjectExists');
    expect((await failureOf(run('httpToObject', { url, destination: `s3://${taken}x/a` }))).type).toBe(
      'BucketNotFound',
    );
    expect(seen).toEqual([]);
    await run('httpToObject', { url, destination: `s3://${taken}/a`, replace: true });
    expect(await readText(taken, 'a')).toBe('new');
  });

  test.each([
    [{ url: 'ftp://127.0.0.1/a' }, /must start with http/],
    [{ url: 'http://me:pw@127.0.0.1/a' }, /holds a password/],
    [{ url: 'a', body: 'x' }, /GET and HEAD take no body/],
    [{ url: 'a', headers: { a: 'x\r\nb: y' } }, /one line/],
    [{ url: 'a', pages: { by: 'link' } }, /must be a folder/],
  ])('%j is refused', async (input, message) => {
    expect(await failureOf(run('httpToObject', { ...input, destination: fresh('a') }))).toMatchObject({
      type: 'InvalidInput',
      message: expect.stringMatching(message),
    });
  });
});

describe('the answer', () => {
  test.each([
    [[404, {}, 'no such day' + 'x'.repeat(5000)], {}, 'HttpError', /answered 404 Not Found. It said: no such day/],
    [
      [200, { 'content-type': 'text/html' }, '<p>Log in'],
      { expectContentType: 'application/json' },
      'UnexpectedContentType',
      /text\/html/,
    ],
    [[202, {}, 'later'], { expectStatus: [200] }, 'HttpError', /202/],
    [[206, {}, 'half'], {}, 'HttpError', /only a part/],
    [[302, { location: '/' }, ''], {}, 'HttpError', /more than 10 times/],
  ])('is refused and not stored (%#)', async (answer, options, type, message) => {
    const [{ url }, empty] = await Promise.all([api(() => answer), makeBucket()]);
    const error = await failureOf(run('httpToObject', { url, destination: `s3://${empty}/a`, ...options }));
    expect(error).toMatchObject({ type, nonRetryable: true, message: expect.stringMatching(message) });
    expect(error.message.length).toBeLessThan(400);
    expect(await listKeys(empty)).toEqual([]);
  });

  test('is decoded if the server compressed it, unless the object is a .gz', async () => {
    const zipped = gzipSync('plain');
    const { url } = await api(() => [200, { 'content-encoding': 'gzip' }, zipped]);
    expect(await stored((await run('httpToObject', { url, destination: fresh('a.txt') })).destination)).toBe('plain');
    expect((await run('httpToObject', { url, destination: fresh('a.gz') })).bytes).toBe(zipped.length);
  });

  test.each([
    [{ 'retry-after': '120' }, 120_000],
    [{ date: 'Mon, 01 Jan 2024 00:00:00 GMT', 'retry-after': 'Mon, 01 Jan 2024 00:00:30 GMT' }, 30_000],
  ])('%j sets the delay of the retry', async (headers, delay) => {
    const { url } = await api(() => [429, headers, '']);
    expect(await failureOf(run('httpToObject', { url, destination: fresh('a') }))).toMatchObject({
      nonRetryable: false,
      nextRetryDelay: delay,
    });
  });

  test('that stalls times out, before or after its headers', async () => {
    const url = await serve((request, response) => request.url === '/body' && response.write('a'));
    for (const path of ['/headers', '/body']) {
      const error = await failureOf(
        run('httpToObject', { url: url + path, destination: fresh('a'), readTimeout: '300ms', maxAttempts: 1 }),
      );
      expect(error).toMatchObject({ type: 'TransferFailed', message: expect.stringContaining('silent for 300ms') });
    }
  });
});

describe('a POST', () => {
  test('is sent again only when asked', async () => {
    const { url, seen } = await api(() => [503, {}, '']);
    const input = { url, method: 'POST', form: { a: 'b c' }, destination: fresh('a') };
    expect(await failureOf(run('httpToObject', input))).toMatchObject({
      nonRetryable: true,
      message: expect.stringContaining('Set `retry`'),
    });
    expect((await failureOf(run('httpToObject', input, { attempt: 2 }))).nonRetryable).toBe(true);
    expect(seen.map(({ body }) => body)).toEqual(['a=b%20c']);
    expect((await failureOf(run('httpToObject', { ...input, retry: true }))).nonRetryable).toBe(false);
  });

  test('that was stored before its worker died counts as done', async () => {
    const { url, seen } = await api(() => [200, {}, 'paid']);
    const input = { url, method: 'POST', destination: fresh('a') };
    const first = await run('httpToObject', input, { activityId: 'same' });
    expect(await run('httpToObject', input, { activityId: 'same', attempt: 2 })).toEqual(first);
    expect(seen).toHaveLength(1);
  });
});

describe("a connection's secret", () => {
  test.each([
    [{ header: 'Authorization', prefix: 'Bearer' }, ({ headers }) => headers.authorization === `Bearer ${SECRET}`],
    [{ query: 'Authorization' }, ({ url }) => url.endsWith(`Authorization=${encodeURIComponent(SECRET)}`)],
    [{ username: 'me' }, ({ headers }) => headers.authorization === `Basic ${btoa(`me:${SECRET}`)}`],
  ])('%j follows redirects within its origin only', async (auth, carries) => {
    const other = await api(() => [200, {}, 'data']);
    const own = await api(({ url, query }) => [
      302,
      { location: url.startsWith('/v1/a') ? '/b' : `${other.url}/c?${query}` },
      '',
    ]);
    const send = through({ baseUrl: `${own.url}/v1/`, auth: { ...auth, secret: SECRET } });
    await send('httpToObject', { connection: 'api', url: '/a', headers: { cookie: 'mine' }, destination: fresh('a') });
    await send('httpToObject', { connection: 'api', url: other.url, destination: fresh('a') });
    expect(own.seen.map(carries)).toEqual([true, true]);
    expect(other.seen.map(({ url, headers }) => [url, headers.authorization, headers.cookie])).toEqual([
      ['/c', undefined, undefined],
      ['/', undefined, undefined],
    ]);
  });

  test('stays out of errors, however the server spells it', async () => {
    const other = await api(() => [200, {}, '']);
    const own = await api(({ url }) => {
      if (url.startsWith('/away')) return [302, { location: `${other.url}/?from=${encodeURIComponent(url)}` }, ''];
      return [401, {}, `bad token ${SECRET.replace('/', '\\/')}`];
    });
    const send = through({ baseUrl: own.url, auth: { query: 'key', secret: SECRET } });
    for (const url of ['echo', 'away']) {
      const error = await failureOf(send('httpToObject', { connection: 'api', url, destination: fresh('a') }));
      expect(error.type).toBe('HttpError');
      expect(error.message).not.toContain('zebra');
    }
    expect(other.seen).toEqual([]);
  });
});

describe('pages', () => {
  const pagesIn = async (folder) => {
    const keys = await listKeys(bucket, folder.slice(`s3://${bucket}/`.length));
    return Object.fromEntries(
      await Promise.all(keys.map(async (key) => [key.split('/')[1], await readText(bucket, key)])),
    );
  };

  test('follow the Link header, and a shorter run leaves none of a longer one', async () => {
    let last = 3;
    const { url } = await api(({ query }) => {
      const page = Number(query.get('page') ?? 1);
      return [
        200,
        { link: `</?page=1>; rel="first"${page < last ? `, </?page=${page + 1}>; rel="next"` : ''}` },
        `p${page}`,
      ];
    });
    const input = { url, destination: fresh('/'), pages: { by: 'link' } };
    expect(await run('httpToObject', input)).toMatchObject({ objectCount: 3, bytes: 6 });
    expect(await pagesIn(input.destination)).toEqual({
      'page-00001.json': 'p1',
      'page-00002.json': 'p2',
      'page-00003.json': 'p3',
    });
    expect(
      (await failureOf(run('httpToObject', { ...input, replace: true, pages: { by: 'link', max: 2 } }))).type,
    ).toBe('TooManyPages');
    last = 1;
    await run('httpToObject', { ...input, replace: true });
    expect(await pagesIn(input.destination)).toEqual({ 'page-00001.json': 'p1' });
  });

  test.each([
    [{ param: 'after' }, {}, '9007199254740993', { url: '/?after=9007199254740993' }],
    [{}, {}, '"/more?x=1"', { url: '/more?x=1' }],
    [
      { param: 'after', in: 'json' },
      { method: 'POST', jsonBody: { q: 1 } },
      '9007199254740993',
      { body: '{"q":1,"after":9007199254740993}' },
    ],
  ])('follow a cursor (%j)', async (pages, request, cursor, second) => {
    const { url, seen } = await api(() => [200, {}, `{"meta":{"next":${seen.length === 1 ? cursor : null}}}`]);
    const result = await run('httpToObject', {
      url,
      ...request,
      destination: fresh('/'),
      pages: { by: 'cursor', field: 'meta.next', ...pages },
    });
    expect(result.objectCount).toBe(2);
    expect(seen[1]).toMatchObject(second);
  });

  test('do not go round in circles, or stop in silence at a mistyped field', async () => {
    const { url } = await api(() => [200, {}, '{"next":"same"}']);
    const fetchBy = (field) =>
      run('httpToObject', { url, destination: fresh('/'), pages: { by: 'cursor', field, param: 'c' } });
    expect((await failureOf(fetchBy('next'))).type).toBe('BadPage');
    expect((await fetchBy('nxet')).warnings).toEqual([expect.stringContaining('no field `nxet`')]);
  });
});

describe('addresses', () => {
  // Only the rule is asked here: nothing is sent to these.
  test.each(['169.254.169.254', '2852039166', '0xa9.0xfe.1.1', '[::ffff:169.254.0.1]', '[fe80::1]', '[fd00:ec2::254]'])(
    '%s is link-local',
    (host) => {
      const { hostname } = new URL(`http://${host}/`);
      expect(new AddressGuard({ allowLinkLocal: false, blockedNetworks: [] }).refusal(hostname)?.type).toBe(
        'AddressRefused',
      );
      expect(new AddressGuard({ allowLinkLocal: true, blockedNetworks: [] }).refusal(hostname)).toBeUndefined();
    },
  );

  test('the rule holds for literal addresses and for names', async () => {
    const { url, seen } = await api(() => [200, {}, '']);
    const guarded = activityRunner({ config: { http: { blockedNetworks: ['127.0.0.0/8'] } } });
    for (const target of [url, url.replace('127.0.0.1', 'localhost')]) {
      expect((await failureOf(guarded('httpToObject', { url: target, destination: fresh('a') }))).type).toBe(
        'AddressRefused',
      );
    }
    expect(seen).toEqual([]);
  });
});
