import type { Checked, Result } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import type { Plan } from '../../operations/protocol.js';
import type { ActivityContext } from '../runtime/context.js';
import { checkpointSlot } from '../s3/checkpoint-slot.js';
import { asText, Destination } from '../s3/destination.js';
import { abortOpenUploads } from '../s3/uploads.js';
import { Attempts } from './attempts.js';
import { type HttpClient, type HttpRequest, openHttp } from './client.js';
import { download } from './download.js';
import { nextByCursor, nextByLink, pageUrl, readCursor } from './pages.js';
import { encodeParameters, withQuery } from './query.js';
import { savePage } from './save-page.js';

const IDEMPOTENT = new Set(['GET', 'HEAD', 'PUT', 'DELETE', 'OPTIONS']);

type Input = Checked<'httpToObject'>;

interface Job {
  input: Input;
  retry: boolean;
  http: HttpClient;
  attempts: Attempts;
  context: ActivityContext;
}

interface Saved {
  bytes: number;
  next?: HttpRequest | undefined;
  warning?: string | undefined;
}

/** The pages that are stored, and the request for the next. */
interface Position {
  pages: number;
  bytes: number;
  request: Omit<HttpRequest, 'url'> & { url: string };
}

function firstRequest(http: HttpClient, { method, url, query, headers, body, jsonBody, form }: Input): HttpRequest {
  const request = { method, url: withQuery(http.resolve(url), query) };
  const typed = (type: string): Record<string, string> => ({ 'content-type': type, ...asText(headers) });
  if (jsonBody) return { ...request, headers: typed('application/json'), body: JSON.stringify(jsonBody) };
  if (form) return { ...request, headers: typed('application/x-www-form-urlencoded'), body: encodeParameters(form) };
  return { ...request, headers: asText(headers), body };
}

function destinationOf(input: Input, page: number, context: ActivityContext): Destination {
  return new Destination(pageUrl(input, page), { ...input, connection: input.destinationConnection }, input, context);
}

async function transferPage(
  { input, retry, http, attempts, context }: Job,
  page: number,
  request: HttpRequest,
): Promise<Saved> {
  const destination = destinationOf(input, page, context);
  const own = await destination.check();
  // A stored page is fetched again, as only its answer names the next one.
  if (own && !input.pages) return { bytes: own.size };
  attempts.refuseIfSpent();
  const expected = { ...input, retry, key: destination.location.key };
  const field = input.pages?.field;
  if (field === undefined) {
    // A range's answer need not repeat the Link header, so pages start over.
    const saved = await savePage(
      page,
      destination,
      (earlier) => download(http, request, expected, input.pages ? undefined : earlier),
      attempts,
      context,
    );
    return { bytes: saved.bytes, next: input.pages && nextByLink(http, request, saved.download.answer) };
  }
  const { answer, body } = await download(http, request, expected);
  const { page: content, cursor } = await readCursor(answer, body, field);
  await destination.write(content, { contentType: answer.headers['content-type'] });
  const warning =
    page === 1 && cursor === undefined
      ? `The first page has no field \`${field}\`, so it was taken as the only one.`
      : undefined;
  return { bytes: content.length, next: nextByCursor(http, request, answer, input, cursor), warning };
}

/** Pages of an earlier, longer run would be read as part of this one. */
async function removePagesAfter(last: number, input: Input, context: ActivityContext): Promise<void> {
  const stale = [];
  const store = await destinationOf(input, last, context).store();
  for (let found; (found = await store.head(destinationOf(input, last + stale.length + 1, context).location));)
    stale.push(found);
  // From the end, so that an interrupted removal leaves no gap.
  await store.delete(stale.reverse());
}

async function transfer(job: Job): Promise<Result<'httpToObject'>> {
  const { input, http, attempts, context } = job;
  const slot = checkpointSlot<Position>(context, 'position');
  const resumed = slot.get();
  let { pages = 0, bytes = 0 } = resumed ?? {};
  let request = resumed ? { ...resumed.request, url: new URL(resumed.request.url) } : firstRequest(http, input);
  for (;;) {
    const { next, warning, ...saved } = await transferPage(job, ++pages, request);
    bytes += saved.bytes;
    if (!next) {
      if (input.pages && input.replace) await removePagesAfter(pages, input, context);
      return { bytes, objectCount: pages, destination: input.destination, ...(warning && { warnings: [warning] }) };
    }
    const stored = `${pages} ${pages === 1 ? 'page is' : 'pages are'} stored in ${input.destination}`;
    if (next.url.href === request.url.href && next.body === request.body) {
      throw new DrayageError('BadPage', `Page ${pages} names itself as the next one. ${stored}.`);
    }
    if (pages === input.pages?.max)
      throw new DrayageError('TooManyPages', `${stored}, and there are more. Raise \`pages.max\`.`);
    request = next;
    attempts.reached(pages + 1);
    const position = { pages, bytes, request: { ...request, url: request.url.href } };
    // Heartbeats are readable in history. Without one, a retry starts from an earlier page.
    if (!http.revealsSecret(JSON.stringify(position))) slot.set(position);
  }
}

export async function httpToObject(input: Input, context: ActivityContext): Promise<Result<'httpToObject'>> {
  const retry = input.retry ?? IDEMPOTENT.has(input.method);
  const attempts = new Attempts(retry ? input.maxAttempts : undefined, context);
  try {
    const http = await openHttp(input.connection, context, input.readTimeout);
    const result = await transfer({ input, retry, http, attempts, context });
    await abortOpenUploads(context);
    return result;
  } catch (error) {
    if (attempts.willRetry(error)) throw error;
    await abortOpenUploads(context);
    throw attempts.finalFailure(error);
  }
}

/** Sends no request. */
export async function planHttpToObject(input: Input, context: ActivityContext): Promise<Plan> {
  (await openHttp(input.connection, context)).resolve(input.url);
  await destinationOf(input, 1, context).check();
  return {
    steps: [
      `Send the ${input.method} request`,
      `Store ${input.pages ? 'each page under' : 'the answer as'} ${input.destination}`,
    ],
  };
}
