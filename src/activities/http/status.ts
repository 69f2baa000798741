import { STATUS_CODES } from 'node:http';
import { ApplicationFailure } from '@temporalio/activity';
import { DrayageError } from '../../operations/errors.js';
import type { HttpAnswer } from './client.js';

const LONGEST_RETRY_AFTER_MS = 24 * 3_600_000;
const EXCERPT_LENGTH = 200;
// Read far past the excerpt, so that a secret that begins inside it is seen whole.
const EXCERPT_SEARCH_LENGTH = 16_384;

function mayPass(status: number): boolean {
  return [408, 425, 429].includes(status) || (status >= 500 && status !== 501 && status !== 505);
}

function retryAfterMs({ headers }: HttpAnswer): number | undefined {
  const text = headers['retry-after'] ?? '';
  // A date is on the server's clock.
  const ms = /^\d+(\.\d+)?$/.test(text)
    ? Number(text) * 1000
    : Date.parse(text) - (Date.parse(headers.date ?? '') || Date.now());
  return ms > 0 ? Math.ceil(ms) : undefined;
}

/** The start of a refused answer, which often says why. */
async function excerptOf(answer: HttpAnswer): Promise<string> {
  let text = '';
  try {
    for await (const chunk of answer.body.setEncoding('utf8')) {
      if ((text += chunk).length > EXCERPT_SEARCH_LENGTH) break;
    }
  } catch {
    return '';
  }
  if (answer.revealsSecret(text) || text.includes('\ufffd')) return '';
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line && ` It said: ${line.slice(0, EXCERPT_LENGTH)}${line.length > EXCERPT_LENGTH ? '…' : ''}`;
}

/** Throws unless the status is an expected one. A failure that may pass is retried, no sooner than the server asks. */
export async function checkStatus(answer: HttpAnswer, expected?: number[]): Promise<void> {
  const { status, shown } = answer;
  if (expected ? expected.includes(status) : status >= 200 && status < 300) return;
  const message = `${shown} answered ${status} ${STATUS_CODES[status] ?? ''}.${await excerptOf(answer)}`;
  const nextRetryDelay = retryAfterMs(answer);
  if ((nextRetryDelay ?? 0) > LONGEST_RETRY_AFTER_MS) {
    throw new DrayageError('HttpError', `${message} It asks for a wait of more than a day.`, { status });
  }
  // Some APIs answer 403 for a rate limit, and show it by this header.
  if (!mayPass(status) && !(status === 403 && nextRetryDelay)) throw new DrayageError('HttpError', message, { status });
  throw ApplicationFailure.create({ type: 'HttpError', message, details: [{ status }], nextRetryDelay });
}

export async function checkContentType(answer: HttpAnswer, expected: string | undefined): Promise<void> {
  if (expected === undefined) return;
  const essence = (type: string): string => type.replace(/;.*/, '').trim().toLowerCase();
  const [wanted, found] = [essence(expected), essence(answer.headers['content-type'] ?? '')];
  if (wanted.endsWith('/*') ? found.startsWith(wanted.slice(0, -1)) : found === wanted) return;
  const message = `${answer.shown} answered with ${found || 'no content type'}, not ${wanted}.${await excerptOf(answer)}`;
  throw new DrayageError('UnexpectedContentType', message);
}
