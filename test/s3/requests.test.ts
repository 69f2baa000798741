// What is sent to S3, and what becomes of its refusals.
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { listKeys, makeBucket, s3 } from '../support/aws.js';
import { gate, LOST, startProxy } from '../support/proxy.js';
import { failureOf, stack, unique } from '../support/stack.js';
import { activityRunner, MB, openUploads, s3Error } from './helpers.js';

const OWNER = '123456789012';
let proxy, run;
beforeAll(async () => {
  proxy = await startProxy(stack.aws.endpoint);
  run = activityRunner({ endpoint: proxy.url });
});

const rule = (handler) => onTestFinished(proxy.rule(handler));

async function callsOf(work) {
  const before = proxy.calls.length;
  await work();
  return proxy.calls.slice(before);
}
const xml = (body) => ({ status: 200, headers: { 'content-type': 'application/xml' }, body });

test('a write that lost its reply, and then cannot look at the object, is tried again', async () => {
  const input = { destination: `s3://${await makeBucket()}/a`, text: 'mine' };
  let written = false;
  const stop = proxy.rule(async ({ method, forward }) => {
    if (written) return method === 'HEAD' ? s3Error('ExpiredToken', 400) : undefined;
    if (method === 'PUT') return ((written = true), await forward(), LOST);
  });
  const failure = await failureOf(run('createObject', input, { activityId: 'one' })).finally(stop);
  expect(failure.nonRetryable).toBe(false);
  expect(await run('createObject', input, { activityId: 'one', attempt: 2 })).toMatchObject({ bytes: 4 });
});

test('createBucket names its region and namespace, and checks an existing bucket', async () => {
  const bucket = `${unique('b')}-${OWNER}-eu-west-1-an`;
  const calls = await callsOf(() =>
    run('createBucket', { bucket, region: 'eu-west-1', namespace: 'account-regional' }),
  );
  expect(calls.at(-1).headers).toMatchObject({
    'x-amz-bucket-namespace': 'account-regional',
    authorization: expect.stringContaining('/eu-west-1/'),
  });
  expect((await s3.getBucketLocation({ Bucket: bucket })).LocationConstraint).toBe('eu-west-1');
  expect((await failureOf(run('createBucket', { bucket, region: 'us-west-2' }))).type).toBe('BucketInOtherRegion');
  expect((await failureOf(run('createBucket', { bucket: 'plain', namespace: 'account-regional' }))).type).toBe(
    'InvalidInput',
  );
  rule(({ url }) =>
    url.startsWith('/?') ? xml('<ListAllMyBucketsResult><Buckets/></ListAllMyBucketsResult>') : undefined,
  );
  expect((await failureOf(run('createBucket', { bucket }))).type).toBe('BucketTaken');
});

test('a forbidden bucket is neither absent nor emptied', async () => {
  const bucket = await makeBucket({ a: 'x' });
  rule(({ method, url }) =>
    /^(HEAD|DELETE)$/.test(method) && url.includes(bucket) ? s3Error('AccessDenied') : undefined,
  );
  expect((await failureOf(run('deleteBucket', { bucket, force: true }))).type).toBe('AccessDenied');
  expect((await failureOf(run('createBucket', { bucket }))).type).toBe('AccessDenied');
  expect(await listKeys(bucket)).toEqual(['a']);
});

test('encryption and an ACL are sent only when asked, and a KMS key only with its type', async () => {
  const bucket = await makeBucket({ 'in/a': 'x', 'in/b': 'x', 'in/c': 'x' });
  const wishes = { acl: 'bucket-owner-full-control', encryption: 'aws:kms', kmsKeyId: 'key-1' };
  const sent = {
    'x-amz-acl': wishes.acl,
    'x-amz-server-side-encryption': 'aws:kms',
    'x-amz-server-side-encryption-aws-kms-key-id': 'key-1',
  };
  for (const [name, input] of Object.entries({
    createObject: { destination: `s3://${bucket}/new`, text: 'x', replace: true },
    copyObject: { source: `s3://${bucket}/in/a`, destination: `s3://${bucket}/copy` },
    copyPrefix: { source: `s3://${bucket}/in/`, destination: `s3://${bucket}/out/` },
  })) {
    const puts = async (more) =>
      (await callsOf(() => run(name, { ...input, ...more }))).filter(({ method }) => method === 'PUT');
    for (const { headers } of await puts({}))
      expect(Object.keys(headers).filter((header) => header in sent)).toEqual([]);
    const asked = await puts(wishes);
    expect(asked).toMatchObject(Array(name === 'copyPrefix' ? 3 : 1).fill({ headers: sent }));
    for (const half of [{ kmsKeyId: 'key-1' }, { encryption: 'aws:kms' }])
      expect((await failureOf(puts(half))).type).toBe('InvalidInput');
  }
});

test('every call names the expected owner and the payer', async () => {
  const bucket = await makeBucket({ 'in/big': Buffer.alloc(6 * MB), 'in/small.csv': 'a' });
  const [root, access] = [`s3://${bucket}/`, { bucketOwner: OWNER, requesterPays: true }];
  const both = { ...access, destinationBucketOwner: OWNER };
  const calls = await callsOf(async () => {
    await run('createObject', { destination: `${root}a`, text: 'x', ...access });
    await run('readObject', { source: `${root}a`, ...access });
    await run('copyPrefix', {
      source: `${root}in/`,
      destination: `${root}out/`,
      multipartAbove: 5 * MB,
      skipExisting: true,
      ...both,
    });
    await run('transformObject', {
      source: `${root}in/small.csv`,
      destination: `${root}b.csv`,
      select: 'SELECT * FROM s3object',
      ...both,
    });
    await run('listPrefixes', { prefix: root, ...access });
    await run('deleteObjects', { prefix: `${root}out/`, ...access });
  });
  for (const { headers } of calls) {
    expect(headers).toMatchObject({ 'x-amz-expected-bucket-owner': OWNER, 'x-amz-request-payer': 'requester' });
    expect(headers['x-amz-source-expected-bucket-owner']).toBe(headers['x-amz-copy-source'] && OWNER);
  }
  expect(calls.filter(({ url }) => url.includes('partNumber'))).toHaveLength(2);
});

test('a source of 6 GB is copied in pinned parts, and cancelling aborts the upload', async () => {
  const bucket = await makeBucket({ huge: 'x' });
  const [size, parts, held] = [6 * 2 ** 30, [], gate()];
  rule(async ({ method, url, headers, forward }) => {
    if (method === 'HEAD')
      return forward().then((answer) => ({ ...answer, headers: { ...answer.headers, 'content-length': size } }));
    if (!url.includes('partNumber')) return undefined;
    if (parts.push(headers) === 24) await held.pass();
    return xml('<CopyPartResult><ETag>"e"</ETag></CopyPartResult>');
  });
  const copying = run('copyObject', { source: `s3://${bucket}/huge`, destination: `s3://${bucket}/copy` });
  await held.reached;
  expect(await openUploads(s3, bucket)).toEqual(['copy']);
  copying.environment.cancel();
  expect((await failureOf(copying)).name).toBe('CancelledFailure');
  expect(await openUploads(s3, bucket)).toEqual([]);
  expect(new Set(parts.map((part) => part['x-amz-copy-source-range']))).toEqual(
    new Set(Array.from({ length: 24 }, (_, at) => `bytes=${at * 256 * MB}-${(at + 1) * 256 * MB - 1}`)),
  );
  expect(parts.every((part) => part['x-amz-copy-source-if-match'])).toBe(true);
});

test('continueOnFailure copies the rest, and then names each failure', async () => {
  const bucket = await makeBucket(Object.fromEntries(Array.from({ length: 80 }, (_, at) => [`in/${at}`, 'x'])));
  rule(({ method, url }) => {
    if (method === 'PUT' && /\/out\/3(\?|$)/.test(url)) return s3Error('InvalidObjectState');
    // S3 can report a failed copy inside a 200 answer.
    return method === 'PUT' && /\/out\/77(\?|$)/.test(url) ? s3Error('AccessDenied', 200) : undefined;
  });
  const input = { source: `s3://${bucket}/in/`, destination: `s3://${bucket}/out/` };
  expect((await failureOf(run('copyPrefix', input))).type).toBe('ObjectArchived');
  const error = await failureOf(run('copyPrefix', { ...input, continueOnFailure: true }));
  expect(error).toMatchObject({
    type: 'CopyFailed',
    message: expect.stringMatching(/^2 of 80 objects.*in\/3.*archived.*in\/77.*denied/s),
  });
  expect(await listKeys(bucket, 'out/')).toHaveLength(78);
});

test('deleteObjects reports each refused key with its reason', async () => {
  const bucket = await makeBucket({ 'p/a': 'x', 'p/b': 'x' });
  const refusal =
    '<DeleteResult><Error><Key>p/b</Key><Code>AccessDenied</Code><Message>Locked</Message></Error></DeleteResult>';
  rule(({ method }) => (method === 'POST' ? xml(refusal) : undefined));
  for (const input of [{ prefix: `s3://${bucket}/p/` }, { keys: [`s3://${bucket}/p/a`, `s3://${bucket}/p/b`] }]) {
    expect(await failureOf(run('deleteObjects', input))).toMatchObject({
      type: 'DeleteFailed',
      details: [
        {
          objectCount: 1,
          failed: 1,
          failures: [{ url: `s3://${bucket}/p/b`, code: 'AccessDenied', reason: 'Locked' }],
        },
        { attempt: 1 },
      ],
    });
  }
});

test('a role that may not list versions still has its staged objects removed', async () => {
  const bucket = await makeBucket({ '.drayage/run/part': 'x', kept: 'x' });
  rule(({ url }) => (/[?&](uploads|versions)/.test(url) ? s3Error('AccessDenied') : undefined));
  await run('removeStaging', { folder: `s3://${bucket}/.drayage/run/` });
  expect(await listKeys(bucket)).toEqual(['kept']);
});

test('keys that XML cannot carry are deleted too', async () => {
  const bucket = await makeBucket({ 'p/bell\x07': 'x', 'p/car\rriage': 'x', 'p/ space ': 'x' });
  expect(await run('deleteObjects', { prefix: `s3://${bucket}/p/` })).toEqual({ objectCount: 3 });
  expect(await listKeys(bucket)).toEqual([]);
});
