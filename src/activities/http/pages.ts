import type { Readable } from 'node:stream';
import LinkHeader from 'http-link-header';
import { isLosslessNumber, parse, stringify } from 'lossless-json';
import type { Checked } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import { parsePath } from '../../operations/field-paths.js';
import { readUpTo } from '../../storage/read-up-to.js';
import type { HttpAnswer, HttpClient, HttpRequest } from './client.js';
import { withQuery } from './query.js';

const LARGEST_PAGE_BYTES = 32 * 2 ** 20;

type Input = Checked<'httpToObject'>;
export type Pages = NonNullable<Input['pages']>;

export function pageUrl({ destination, pages }: Input, page: number): string {
  if (!pages) return destination;
  return destination.replace(/\/?$/, '/') + pages.name.replaceAll('{page}', String(page).padStart(5, '0'));
}

export function nextByLink(http: HttpClient, request: HttpRequest, answer: HttpAnswer): HttpRequest | undefined {
  let next;
  try {
    [next] = LinkHeader.parse([answer.headers.link ?? []].flat().join(', ')).rel('next');
  } catch {
    // The parser's own message may quote a secret.
    throw new DrayageError('BadPage', `${answer.shown} answered with a Link header that cannot be read.`);
  }
  return next && http.follow(request, next.uri, answer.url);
}

/** Reads a whole page, and the value of its cursor field. Numbers keep every digit. */
export async function readCursor(
  answer: HttpAnswer,
  body: Readable,
  field: string,
): Promise<{ page: Buffer; cursor: unknown }> {
  const refuse = (why: string): DrayageError =>
    new DrayageError('BadPage', `Cannot read \`${field}\` from the answer to ${answer.shown}: ${why}.`);
  const page = await readUpTo(body, LARGEST_PAGE_BYTES);
  if (!page) throw refuse('it is larger than 32 MiB. Ask for smaller pages');
  let cursor: unknown;
  try {
    cursor = page.length > 0 ? parse(new TextDecoder().decode(page)) : null;
  } catch {
    throw refuse('it is not JSON');
  }
  for (const step of parsePath(field) ?? []) cursor &&= (cursor as Record<PropertyKey, unknown>)[step];
  if (cursor === true) throw refuse('it is `true`, which is not a cursor');
  return { page, cursor };
}

export function nextByCursor(
  http: HttpClient,
  request: HttpRequest,
  answer: HttpAnswer,
  { pages, jsonBody }: Input,
  cursor: unknown,
): HttpRequest | undefined {
  if (!cursor) return undefined;
  if (pages?.param && pages.in === 'json')
    return { ...request, body: stringify({ ...(jsonBody as object), [pages.param]: cursor }) };
  const text =
    typeof cursor === 'string' ? cursor : isLosslessNumber(cursor) ? cursor.value : (stringify(cursor) ?? '');
  return pages?.param
    ? { ...request, url: withQuery(request.url, { [pages.param]: text }) }
    : http.follow(request, text, answer.url);
}
