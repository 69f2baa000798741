import { formatLocation } from '../../operations/location.js';
import type { ObjectSummary } from '../../operations/object-fields.js';
import type { StoredObject } from '../../storage/store.js';

// Half of Temporal's limit on a payload.
const RESULT_BYTES = 1_000_000;

export function summaryOf(object: StoredObject): ObjectSummary {
  const { key, size, etag, modified } = object;
  return { url: formatLocation(object), key, size, etag, modified: modified.toISOString() };
}

/** A list that stops growing before it would overflow a payload. */
export class BoundedList<Entry> {
  readonly entries: Entry[] = [];
  private bytes = 0;

  constructor(private readonly maxEntries = Infinity) {}

  /** False if the entry does not fit. */
  add(entry: Entry): boolean {
    if (this.bytes <= RESULT_BYTES) this.bytes += Buffer.byteLength(JSON.stringify(entry)) + 1;
    if (this.bytes > RESULT_BYTES || this.entries.length >= this.maxEntries) return false;
    this.entries.push(entry);
    return true;
  }
}
