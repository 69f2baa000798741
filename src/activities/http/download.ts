import { pipeline, Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import type { Checked } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import type { HttpAnswer, HttpClient, HttpRequest } from './client.js';
import { checkContentType, checkStatus } from './status.js';

const DECODERS: Record<string, () => Transform> = {
  gzip: createGunzip,
  'x-gzip': createGunzip,
  deflate: createInflate,
  br: createBrotliDecompress,
};

/** What proves that a later range belongs to the same content. */
export interface Version {
  validator: string;
  length?: number | undefined;
}

export interface Download {
  answer: HttpAnswer;
  /** The content from `offset` on. It fails rather than end early. */
  body: Readable;
  offset: number;
  length?: number | undefined;
  /** Present if another attempt could go on from any byte of `body`. */
  version?: Version | undefined;
}

type Expectations = Pick<Checked<'httpToObject'>, 'expectStatus' | 'expectContentType'> & {
  /** The object's key: one that ends in `.gz` keeps gzipped bytes as they are. */
  key: string;
  retry: boolean;
};

function lengthOf({ headers }: HttpAnswer): number | undefined {
  return headers['content-length'] === undefined ? undefined : Number(headers['content-length']);
}

function validatorOf({ headers: { etag, 'last-modified': modified } }: HttpAnswer): string | undefined {
  if (etag === undefined) return modified;
  return etag.startsWith('W/') ? undefined : etag;
}

function versionOf(request: HttpRequest, answer: HttpAnswer): Version | undefined {
  const validator = validatorOf(answer);
  const allowed =
    request.method === 'GET' &&
    !request.headers.range &&
    answer.status === 200 &&
    answer.headers['accept-ranges'] === 'bytes';
  return allowed && validator ? { validator, length: lengthOf(answer) } : undefined;
}

/** The content from `offset` on and its whole length, or undefined if it has changed or the server will not resume. */
async function requestRest(
  http: HttpClient,
  request: HttpRequest,
  version: Version,
  offset: number,
): Promise<{ answer: HttpAnswer; length: number } | undefined> {
  const answer = await http.send({
    ...request,
    headers: { ...request.headers, range: `bytes=${offset}-`, 'if-range': version.validator },
  });
  if (answer.status !== 416) await checkStatus(answer);
  const [start, length = NaN] =
    /^bytes (\d+)-\d+\/(\d+)$/
      .exec(answer.headers['content-range'] ?? '')
      ?.slice(1)
      .map(Number) ?? [];
  // Not every server heeds If-Range.
  const same =
    (validatorOf(answer) ?? version.validator) === version.validator && (version.length ?? length) === length;
  if (answer.status === 206 && start === offset && same) return { answer, length };
  answer.body.destroy();
  return undefined;
}

/** The bytes as they are sent. After a cut it asks for the rest, as long as each connection brings something. */
async function* bytesOf(http: HttpClient, request: HttpRequest, first: Omit<Download, 'body'>): AsyncIterable<Buffer> {
  let { answer, offset, length } = first;
  for (;;) {
    const startedAt = offset;
    let fault = 'the body does not have the announced length';
    try {
      for await (const chunk of answer.body as AsyncIterable<Buffer>) {
        offset += chunk.length;
        yield chunk;
      }
      if (offset === (length ?? offset)) return;
    } catch (error) {
      fault = (error as Error).message;
    }
    const rest = first.version && offset > startedAt && (await requestRest(http, request, first.version, offset));
    if (!rest)
      throw new Error(`${answer.shown} was cut after ${offset}${length ? ` of ${length}` : ''} bytes (${fault}).`);
    ({ answer, length } = rest);
  }
}

function decoderFor(answer: HttpAnswer, key: string): Transform | undefined {
  const encoding = answer.headers['content-encoding']?.toLowerCase() ?? 'identity';
  const isGzipFile = encoding.endsWith('gzip') && /\.(gz|tgz|gzip)$/i.test(key);
  // Some servers put a character set here.
  if (isGzipFile || !/gzip|deflate|br|zstd|compress/.test(encoding)) return undefined;
  const decoder = DECODERS[encoding];
  if (decoder) return decoder();
  answer.body.destroy();
  throw new DrayageError(
    'HttpError',
    `${answer.shown} answered in the encoding "${encoding}", which is not supported.`,
  );
}

/** Sends the request and checks the answer. With `earlier`, it goes on from there if the content is still the same. */
export async function download(
  http: HttpClient,
  request: HttpRequest,
  expected: Expectations,
  earlier?: { version: Version; offset: number },
): Promise<Download> {
  const opened = (start: Omit<Download, 'body'>): Download => {
    const body = Readable.from(bytesOf(http, request, start), { objectMode: false });
    // A generator that never began cannot close the socket.
    return { ...start, body: body.once('close', () => start.answer.body.destroy()) };
  };
  const rest = earlier && (await requestRest(http, request, earlier.version, earlier.offset));
  if (rest) return opened({ ...earlier, ...rest });

  const answer = await http.send(request);
  await checkStatus(answer, expected.expectStatus);
  await checkContentType(answer, expected.expectContentType);
  if (answer.status === 206 && !request.headers.range) {
    answer.body.destroy();
    throw new DrayageError('HttpError', `${answer.shown} answered with only a part of the content (206).`);
  }
  const length = request.method === 'HEAD' || [204, 304].includes(answer.status) ? 0 : lengthOf(answer);
  const decoder = length === 0 ? undefined : decoderFor(answer, expected.key);
  const sent = opened({ answer, offset: 0, length, version: expected.retry ? versionOf(request, answer) : undefined });
  // The reader of the decoder gets any error.
  return decoder ? { answer, offset: 0, body: pipeline(sent.body, decoder, () => undefined) } : sent;
}
