// The one reader of S3's events, however they are wrapped.
import { createHash } from 'node:crypto';
import { isValues, valueAt } from '../json.js';
import { type Arrival, ID_LENGTH } from './protocol.js';

const LONGEST_KEY_BYTES = 1024;
const LONGEST_FIELD = 1024;
const DEEPEST_WRAPPING = 6;

export interface ParsedEvents {
  objects: Arrival[];
  /** Why some part could not be read. The readable records are in `objects` all the same. */
  problem?: string | undefined;
}

export function arrivalId(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url').slice(0, ID_LENGTH);
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' && value.length <= LONGEST_FIELD ? value : undefined;
}

function formDecoded(key: string): string | undefined {
  try {
    return decodeURIComponent(key.replaceAll('+', ' '));
  } catch {
    return undefined;
  }
}

/** S3's own events encode the key. Of EventBridge's, AWS does not say, so a key that could be either is kept both ways. */
function keysOf(given: string, surelyEncoded: boolean): Pick<Arrival, 'key' | 'literalKey'> {
  const decoded = formDecoded(given);
  if (surelyEncoded && decoded === undefined) throw new Error('a key is not properly URL-encoded');
  if (decoded === undefined || (!surelyEncoded && /[^!-~]/.test(given))) return { key: given };
  return surelyEncoded || decoded === given ? { key: decoded } : { key: decoded, literalKey: given };
}

function toArrival(detail: unknown, eventTime: unknown, surelyEncoded: boolean): Arrival {
  const [bucket, object] = [textOf(valueAt(detail, ['bucket', 'name'])), valueAt(detail, ['object'])];
  if (!bucket || !isValues(object) || typeof object.key !== 'string' || !object.key) {
    throw new Error('a record names no bucket or no key');
  }
  const keys = keysOf(object.key, surelyEncoded);
  if (Buffer.byteLength(keys.key) > LONGEST_KEY_BYTES) throw new Error('a key is over 1,024 bytes');
  const etag = textOf(object.eTag ?? object.etag)?.replaceAll('"', '');
  const version = textOf(object.versionId ?? object['version-id']);
  const versionId = version === 'null' ? undefined : version;
  const size = typeof object.size === 'number' ? object.size : undefined;
  const time = textOf(eventTime);
  // The ETag alone would take a second upload of the same content for a repeated event.
  const write = textOf(object.sequencer)?.toUpperCase() ?? versionId ?? [time, size];
  return { id: arrivalId(bucket, keys.key, etag, versionId, write), bucket, ...keys, size, etag, versionId, time };
}

/** What a message wraps, the object that it reports, or nothing if it is of no interest. */
function open(message: unknown): { inner: unknown[] } | Arrival | undefined {
  if (typeof message === 'string') {
    try {
      return { inner: [JSON.parse(message.trim())] };
    } catch {
      throw new Error('it is not JSON');
    }
  }
  if (Array.isArray(message)) return { inner: message };
  if (!isValues(message)) throw new Error('it is not an event');
  if (Array.isArray(message.Records)) return { inner: message.Records };
  if (typeof message.eventName === 'string') {
    return /^(s3:)?ObjectCreated:/.test(message.eventName) ? toArrival(message.s3, message.eventTime, true) : undefined;
  }
  if ('detail-type' in message) {
    const created = message.source === 'aws.s3' && message['detail-type'] === 'Object Created';
    return created ? toArrival(message.detail, message.time, false) : undefined;
  }
  if (message.Event === 's3:TestEvent' || /^(Subscription|Unsubscribe)Confirmation$/.test(String(message.Type))) {
    return undefined;
  }
  // SQS as Lambda hands it over, SNS likewise, and SNS's own envelope.
  const inner = message.body ?? message.Sns ?? message.Message;
  if (inner === undefined) throw new Error('it is not an event of S3, SNS or EventBridge');
  return { inner: [inner] };
}

/** The objects that a message, as text or parsed, says were created. It never throws, and `problem` quotes nothing. */
export function parseS3Events(message: unknown): ParsedEvents {
  const parsed: ParsedEvents = { objects: [] };
  const read = (part: unknown, depth: number): void => {
    try {
      // Each wrapping is a list, a record, its text and then the next.
      if (depth > 3 * DEEPEST_WRAPPING) throw new Error('it is wrapped too many times');
      const opened = open(part);
      if (opened && 'inner' in opened) for (const inner of opened.inner) read(inner, depth + 1);
      else if (opened) parsed.objects.push(opened);
    } catch (error) {
      parsed.problem ??= (error as Error).message;
    }
  };
  read(message, 0);
  return parsed;
}
