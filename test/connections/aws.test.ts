import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer as createHttpServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { describe, expect, test } from 'vitest';
import { awsError, startProxy } from '../support/proxy.js';
import { atEnd, deploy, eventually, failureOf, scratchFolder, stack, unique } from '../support/stack.js';
import { makeCertificate, terminateTls } from '../support/tls.js';

const folder = await scratchFolder();
const proxy = await startProxy(stack.aws.endpoint);
const certificate = await makeCertificate();
const secureEndpoint = `https://127.0.0.1:${await terminateTls(new URL(proxy.url).port, certificate)}`;

const tunnelled = [];
const tunnel = createHttpServer().on('connect', ({ url, headers }, socket) => {
  tunnelled.push(headers['proxy-authorization']);
  const onward = connect(new URL(`http://${url}`).port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
  socket
    .on('error', () => onward.destroy())
    .pipe(onward.on('error', () => socket.destroy()))
    .pipe(socket);
});
await once(tunnel.listen(0, '127.0.0.1'), 'listening');
atEnd(() => tunnel.close());

const secretId = unique('secret');
await new SecretsManager(stack.aws).createSecret({ Name: secretId, SecretString: '{"id":"ID-FROM-MANAGER"}' });
await writeFile(join(folder, 'key'), 'planted-secret-key\n');
await writeFile(
  join(folder, 'credentials'),
  '[analytics]\naws_access_key_id=ID-FROM-PROFILE\naws_secret_access_key=x\n',
);
const secretAccessKey = { file: join(folder, 'key') };

const { drayage, dray, startWorker } = await deploy({
  env: { AWS_ENDPOINT_URL: proxy.url, AWS_SHARED_CREDENTIALS_FILE: join(folder, 'credentials'), KEY_ID: 'ID-FROM-ENV' },
  config: {
    connections: {
      keys: { accessKeyId: { env: 'KEY_ID' }, secretAccessKey, region: 'eu-north-1' },
      managed: { accessKeyId: { secretsManager: secretId, key: 'id' }, secretAccessKey },
      unset: { accessKeyId: { env: 'NO_SUCH_VARIABLE' }, secretAccessKey },
      profile: { profile: 'analytics', region: 'us-east-1' },
      role: { roleArn: 'arn:aws:iam::123456789012:role/loader', externalId: 'external-1' },
      untrusted: { endpoint: secureEndpoint },
      trusted: { endpoint: secureEndpoint, caBundle: certificate.certPath },
      unverified: { endpoint: secureEndpoint, verifyTls: false },
      proxied: {
        endpoint: secureEndpoint,
        caBundle: certificate.certPath,
        proxy: `http://me:pw@127.0.0.1:${tunnel.address().port}`,
      },
      impatient: { readTimeout: '500ms' },
    },
  },
});

async function authorizationVia(connection) {
  const table = unique('table');
  await drayage.run('deleteTable', { table, connection });
  return proxy.calls.find(({ input }) => input?.TableName === table).headers.authorization;
}

async function troubleVia(connection, table = unique('table')) {
  const run = await drayage.start('deleteTable', { table, connection });
  await eventually(async () => (await run.status()).trouble).toMatch(/^Attempt/);
  const { trouble } = await run.status();
  await run.cancel();
  return trouble;
}

describe.concurrent('a named AWS connection', () => {
  test.each([
    ['keys', /ID-FROM-ENV\/\d+\/eu-north-1/],
    ['managed', /ID-FROM-MANAGER/],
    ['profile', /ID-FROM-PROFILE/],
    ['role', /Credential=ASIA/],
    ['trusted', /local-dummy-id/],
    ['unverified', /local-dummy-id/],
  ])('%s signs as it says', async (connection, signer) => {
    expect(await authorizationVia(connection)).toMatch(signer);
  });

  test('goes through its proxy, and still verifies the service', async () => {
    await authorizationVia('proxied');
    expect(tunnelled).toContain(`Basic ${btoa('me:pw')}`);
  });

  test('refuses a certificate that it does not know', async () => {
    expect(await troubleVia('untrusted')).toContain('self-signed certificate');
  });

  test('gives up on a silent service', async () => {
    const table = unique('table');
    proxy.rule(({ input }) => (input?.TableName === table ? new Promise(() => {}) : undefined));
    expect(await troubleVia('impatient', table)).toContain('timed out');
  });

  test.each([
    ['kyes', 'ConnectionNotFound', 'Did you mean "keys"'],
    ['unset', 'SecretNotFound', 'NO_SUCH_VARIABLE'],
  ])('%s fails at once', async (connection, type, hint) => {
    const error = await failureOf(drayage.run('deleteTable', { table: 'abc', connection }));
    expect(error).toMatchObject({ type, message: expect.stringContaining(hint) });
  });

  test('keeps its secret out of history, even if the service echoes it', async () => {
    const table = unique('table');
    const echo = {
      ...awsError('AccessDeniedException'),
      body: '{"__type":"AccessDeniedException","message":"planted-secret-key"}',
    };
    proxy.rule(({ input }) => (input?.TableName === table ? echo : undefined));
    const run = await drayage.start('deleteTable', { table, connection: 'keys' });
    expect((await failureOf(run.result())).message).toContain('[secret]');
    expect(JSON.stringify(await run.handle.fetchHistory())).not.toContain(
      (await readFile(secretAccessKey.file, 'utf8')).trim(),
    );
  });
});

test.concurrent.each([
  ['NoRegion', { AWS_REGION: undefined }],
  ['NoCredentials', { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined }],
])('%s is said in seconds', async (type, lacking) => {
  const env = { DRAYAGE_TASK_QUEUE: unique('queue'), AWS_CONFIG_FILE: join(folder, 'none') };
  await startWorker({ ...env, ...lacking });
  expect(JSON.parse((await dray(['run', 'deleteTable', '--table', 'abc', '--json'], { env })).stdout).error.type).toBe(
    type,
  );
});

test.concurrent('a broken config names the place, and never quotes the line', async () => {
  const file = join(folder, 'broken.yaml');
  await writeFile(file, 'connections:\n  a: { secretAccessKey: "top-secret\n');
  const { stderr, exitCode } = await dray(['worker', '--config', file]);
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/broken.yaml is not valid.*line \d/)]);
  expect(stderr).not.toContain('top-secret');
});
