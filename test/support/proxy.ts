import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { atEnd } from './stack.js';

/** Serves `handler` on loopback until the test file is done, and returns its URL. */
export async function serve(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

export function jsonAnswer(body, status = 200) {
  return { status, headers: { 'content-type': 'application/x-amz-json-1.0' }, body: JSON.stringify(body) };
}

export function awsError(code, status = 400) {
  return jsonAnswer({ __type: code, message: `injected ${code}` }, status);
}

/** An answer that never arrives: the connection is cut. */
export const LOST = Symbol('lost');

/**
 * A proxy that records calls and injects faults. A rule gets `{ action, input, method, url, headers, body, forward }`
 * (`action` and `input` for JSON services) and returns an answer `{ status, headers, body }`, `LOST`, or nothing to
 * leave the call alone. It may wait, and may `forward()` first, with another `input` if it likes.
 */
export async function startProxy(upstream) {
  const rules = new Set();
  const calls = [];
  const handle = async (request, response) => {
    const { method, url, headers } = request;
    const body = await buffer(request);
    const action = headers['x-amz-target']?.split('.').at(-1);
    const forward = async (input) => {
      const sent = input ? Buffer.from(JSON.stringify(input)) : body;
      const length = input ? { 'content-length': sent.length } : {};
      const forwarded = httpRequest(upstream, { path: url, method, headers: { ...headers, ...length } }).end(sent);
      const [answer] = await once(forwarded, 'response');
      return { status: answer.statusCode, headers: answer.headers, body: await buffer(answer) };
    };
    const call = { action, input: action && JSON.parse(body), method, url, headers, body, forward };
    calls.push(call);
    let answer;
    for (const rule of rules) answer ??= await rule(call);
    answer ??= await forward();
    if (answer === LOST) response.destroy();
    else response.writeHead(answer.status, answer.headers).end(answer.body);
  };
  const url = await serve((request, response) => void handle(request, response).catch(() => response.destroy()));
  return {
    url,
    calls,
    /** Adds a rule, and returns the function that removes it. */
    rule(rule) {
      rules.add(rule);
      return () => rules.delete(rule);
    },
  };
}

/** Holds back whoever calls `pass()` until `open()`. `reached` resolves when the first caller arrives. */
export function gate() {
  let open, arrive;
  const opened = new Promise((resolve) => (open = resolve));
  const reached = new Promise((resolve) => (arrive = resolve));
  return {
    open,
    reached,
    pass: () => {
      arrive();
      return opened;
    },
  };
}
