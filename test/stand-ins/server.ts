import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Call {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body?: string | Buffer;
}

export interface Served {
  url: string;
  stop: () => Promise<void>;
}

export function json(body: unknown, status = 200): Answer {
  return { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
}

/** Serves `answer` on a free loopback port. A request that is cut off never reaches it. */
export async function listen(answer: (call: Call) => Answer | Promise<Answer>): Promise<Served> {
  const server = createServer((request, response) => {
    const { method = 'GET', headers } = request;
    buffer(request)
      .then((body) => answer({ method, headers, body, url: new URL(`http://${headers.host}${request.url}`) }))
      .catch((error: unknown) => json({ message: `The stand-in failed: ${(error as Error).stack}` }, 500))
      .then(({ status = 200, headers: sent, body }) => response.writeHead(status, sent).end(body))
      .catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
