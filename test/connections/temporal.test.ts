import { createSecureServer, connect } from 'node:http2';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { atEnd, deploy, stack } from '../support/stack.js';
import { makeCertificate } from '../support/tls.js';

const certificate = await makeCertificate();

/** A gRPC front, as Temporal Cloud has: TLS, and a check of who calls. */
async function guardedTemporal(tls, admits) {
  const upstream = connect(`http://${stack.temporal.address}`);
  const server = createSecureServer({ ...certificate, ...tls }).on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (!admits(headers))
      return stream.respond({ 'content-type': 'application/grpc', 'grpc-status': '16' }, { endStream: true });
    const onward = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.destroy());
    let trailers = {};
    onward.on('trailers', (received) => (trailers = received));
    stream.on('wantTrailers', () => stream.sendTrailers(trailers)).on('close', () => onward.close(8));
    onward.on('response', (answer) => {
      if (stream.closed) return;
      const ended = 'grpc-status' in answer;
      stream.respond(answer, { endStream: ended, waitForTrailers: !ended });
      if (!ended) onward.pipe(stream);
    });
    return stream.pipe(onward);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => [server.close(), upstream.destroy()]);
  return {
    TEMPORAL_ADDRESS: `localhost:${server.address().port}`,
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: certificate.certPath,
  };
}

test.concurrent.each([
  ['an API key', {}, ({ authorization }) => authorization === 'Bearer the-key', { TEMPORAL_API_KEY: 'the-key' }],
  [
    'mTLS',
    { requestCert: true, ca: certificate.cert },
    () => true,
    { TEMPORAL_TLS_CLIENT_CERT_PATH: certificate.certPath, TEMPORAL_TLS_CLIENT_KEY_PATH: certificate.keyPath },
  ],
])('the worker and the CLI connect with %s, and not without', async (_, tls, admits, credentials) => {
  const [{ dray, startWorker }, guarded] = [await deploy({ workers: 0 }), await guardedTemporal(tls, admits)];
  const env = { ...guarded, ...credentials };
  await startWorker(env);
  const args = ['run', 'deleteTable', '--table', 'absent', '--json'];
  expect(JSON.parse((await dray(args, { env })).stdout)).toEqual({ deleted: false });
  expect(JSON.parse((await dray(args, { env: guarded })).stdout).error.type).toBe('TemporalUnreachable');
});
