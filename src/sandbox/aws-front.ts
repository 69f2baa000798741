import { once } from 'node:events';
import { createServer, type IncomingMessage, request as httpRequest, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { text } from 'node:stream/consumers';
import { BulkPuts } from './dynamodb/bulk-puts.js';
import { Imports } from './dynamodb/imports.js';
import { type Handlers, ServiceError, Upstream } from './dynamodb/upstream.js';
import type { Endpoint } from './moto.js';
import { LOOPBACK } from './server.js';

async function passThrough(upstream: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
  // `path` is set apart, as a URL would fold the `..` of a key.
  const forwarded = httpRequest(upstream, { path: request.url, method: request.method, headers: request.headers });
  pipeline(request, forwarded).catch(() => undefined);
  const [answer] = (await once(forwarded, 'response')) as [IncomingMessage];
  response.writeHead(answer.statusCode ?? 502, answer.headers);
  await pipeline(answer, response);
}

/**
 * Stands before moto and adds what it lacks: ImportTable as the real service behaves, and bulk put.
 * Everything else passes through.
 */
export async function startAwsFront(upstreamUrl: string, port = 0): Promise<Endpoint> {
  const imports = new Imports();
  const handlers: Handlers = { ...imports.handlers, ...new BulkPuts().handlers };

  const serveDynamoDb = async (action: string, request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const upstream = new Upstream(upstreamUrl, request.headers.authorization ?? '');
    const input = JSON.parse(await text(request)) as never;
    let [status, answer]: [number, unknown] = [200, undefined];
    try {
      imports.refuseUseWhileImporting(action, input, upstream);
      answer = (await handlers[action]?.(input, upstream)) ?? (await upstream.dynamodb(action, input));
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      [status, answer] = [error.status, { ...error.body, __type: error.code, message: error.message }];
    }
    response.writeHead(status, { 'content-type': 'application/x-amz-json-1.0' }).end(JSON.stringify(answer));
  };

  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 60_000 }, (request, response) => {
    const [service, action = ''] = String(request.headers['x-amz-target']).split('.');
    const served =
      service === 'DynamoDB_20120810'
        ? serveDynamoDb(action, request, response)
        : passThrough(upstreamUrl, request, response);
    served.catch(() => response.destroy());
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
