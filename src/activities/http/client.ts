import { once } from 'node:events';
import { type Agent, type IncomingHttpHeaders, type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { agentsFor } from '../../connections/aws.js';
import { toMs } from '../../operations/duration.js';
import { DrayageError } from '../../operations/errors.js';
import type { ActivityContext } from '../runtime/context.js';
import { AddressGuard } from './addresses.js';
import { type Credentials, credentialsOf, httpUrl, revealsSecret } from './credentials.js';
import { withQuery } from './query.js';

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const HARMLESS_HEADER = /^(accept(-.*)?|content-type|range|if-range|user-agent)$/;
const LASTING_FAULT = /^(ENOTFOUND|EPROTO)$|CERT|SELF_SIGNED|UNABLE_TO_VERIFY|^ERR_SSL_WRONG/;

export interface HttpRequest {
  method: string;
  url: URL;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body?: string | undefined;
}

export interface HttpAnswer {
  status: number;
  headers: IncomingHttpHeaders;
  /** The caller reads or destroys it. */
  body: IncomingMessage;
  /** Where the redirects ended. */
  url: URL;
  /** The request, fit for a message: no query, and no secret. */
  shown: string;
  revealsSecret(text: string): boolean;
}

interface Network {
  agents: Record<string, Agent>;
  guard: AddressGuard;
  readTimeout: string;
  signal: AbortSignal;
}

export class HttpClient {
  constructor(
    private readonly credentials: Credentials,
    private readonly network: Network,
  ) {}

  /** An absolute URL stays as it is. Any other goes under the base URL's path, with or without a leading slash. */
  resolve(given: string): URL {
    const { base } = this.credentials;
    let url = httpUrl(given);
    if (base && !/^[a-z]+:\/\//i.test(given)) {
      const [, path, query] = /^\/*([^?#]*)\??([^#]*)/.exec(given) ?? [];
      url = new URL(base);
      if (path) url.pathname = `${base.pathname.replace(/\/$/, '')}/${path}`;
      url.search = [base.search.slice(1), query].filter(Boolean).join('&');
    }
    if (!url) {
      throw new DrayageError(
        'InvalidInput',
        '`url` must start with http:// or https://, or be a path with a `connection` of type http.',
      );
    }
    const refusal = this.network.guard.refusal(url.hostname);
    if (refusal) throw refusal;
    return url;
  }

  revealsSecret(text: string): boolean {
    return revealsSecret(text, this.credentials);
  }

  /** The same request, at an address that a server named. Another origin gets no secret and no header of the caller's. */
  follow(request: HttpRequest, target: string, from: URL): HttpRequest {
    const refuse = (why: string): DrayageError =>
      new DrayageError('HttpError', `${this.show({ ...request, url: from })} points on to ${why}.`);
    const named = httpUrl(target, from);
    if (!named) throw refuse('something that is not a plain http(s) URL');
    // Servers repeat the query that they were sent.
    const echoed = Object.entries(this.credentials.query).filter(
      ([name, secret]) => named.searchParams.get(name) === secret,
    );
    const url = withQuery(named, Object.fromEntries(echoed.map(([name]) => [name, []])));
    const leaks =
      url.origin !== this.credentials.base?.origin && !this.credentials.baseIsSecret && this.revealsSecret(url.href);
    if (leaks) throw refuse("another origin, with the connection's secret in the URL");
    if (url.origin === request.url.origin) return { ...request, url };
    const headers = Object.entries(request.headers).filter(([name]) => HARMLESS_HEADER.test(name));
    return { ...request, url, headers: Object.fromEntries(headers) };
  }

  /** Sends a request and follows its redirects. Any status is an answer; see `checkStatus`. */
  async send(first: HttpRequest): Promise<HttpAnswer> {
    for (let request = first, hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const body = await this.exchange(request);
      const { statusCode: status = 0, headers } = body;
      if (!REDIRECTS.has(status) || !headers.location) {
        return {
          status,
          headers,
          body,
          url: request.url,
          shown: this.show(first),
          revealsSecret: (text) => this.revealsSecret(text),
        };
      }
      body.destroy();
      request = this.follow(request, headers.location, request.url);
      if (status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST') {
        const { 'content-type': _, ...bodiless } = request.headers;
        request = { method: 'GET', url: request.url, headers: bodiless };
      }
    }
    throw new DrayageError('HttpError', `${this.show(first)} was redirected more than ${MAX_REDIRECTS} times.`);
  }

  private show({ method, url }: HttpRequest): string {
    const hidden = this.credentials.baseIsSecret || this.revealsSecret(url.pathname);
    return `${method} ${url.origin}${hidden ? '' : url.pathname}`;
  }

  private async exchange(request: HttpRequest): Promise<IncomingMessage> {
    const { agents, guard, readTimeout, signal } = this.network;
    const { method, url, body } = request;
    const refusal = guard.refusal(url.hostname);
    if (refusal) throw refusal;
    const own = url.origin === this.credentials.base?.origin ? this.credentials : undefined;
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    const headers = {
      'user-agent': 'drayage',
      accept: '*/*',
      'accept-encoding': 'identity',
      ...own?.headers,
      ...request.headers,
      ...length,
    };
    const [open, agent] =
      url.protocol === 'https:' ? [httpsRequest, agents.httpsAgent] : [httpRequest, agents.httpAgent];
    const timeout = toMs(readTimeout);
    const sent = open(withQuery(url, own?.query ?? {}), {
      method,
      headers,
      agent,
      signal,
      timeout,
      lookup: guard.lookup,
    });
    let answer: IncomingMessage | undefined;
    // Errors after the headers reach the reader through the body.
    sent.on('error', () => undefined);
    sent.on('socket', (socket) => {
      const onSilence = (): void => {
        // With bytes still unread, the slow side is ours.
        if (answer?.readableLength) socket.setTimeout(timeout);
        else (answer ?? sent).destroy(new Error(`the server was silent for ${readTimeout}`));
      };
      socket.on('timeout', onSilence);
      sent.once('close', () => socket.off('timeout', onSilence));
    });
    try {
      [answer] = (await once(sent.end(body), 'response')) as [IncomingMessage];
      return answer;
    } catch (error) {
      if (error instanceof DrayageError) throw error;
      const { code = '', message } = error as NodeJS.ErrnoException;
      const explained = `${this.show(request)} failed: ${message || code}.`;
      throw LASTING_FAULT.test(code) ? new DrayageError('HttpError', explained) : new Error(explained);
    }
  }
}

/** A client for the named connection of type `http`, or for none. */
export async function openHttp(
  name: string | undefined,
  context: ActivityContext,
  readTimeout?: string,
): Promise<HttpClient> {
  const { connections, config, signal } = context;
  const connection = connections.find('http', name);
  const agents = await connections.cached(`http:${name ?? ''}`, () =>
    agentsFor(connection ?? { verifyTls: true }, connections.secrets),
  );
  return new HttpClient(await credentialsOf(connection, connections.secrets), {
    agents,
    guard: new AddressGuard(config.http),
    readTimeout: readTimeout ?? connection?.readTimeout ?? '60s',
    signal,
  });
}
