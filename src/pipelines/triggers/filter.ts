import { keyFilter } from '../../operations/key-filter.js';
import { parseLocation } from '../../operations/location.js';
import type { TriggerFilter } from '../../operations/trigger.js';
import type { Arrival } from './protocol.js';

export type ObjectFilter = (object: Pick<Arrival, 'bucket' | 'key' | 'literalKey'>) => boolean;

/** Whether an object is one that a trigger names. A job's `_SUCCESS` counts only if it is asked for. */
export function objectFilter({ folder, suffix = '', match }: TriggerFilter): ObjectFilter {
  const watched = parseLocation(folder);
  const wantsMarkers = [suffix, match].some((pattern) => pattern?.endsWith('_SUCCESS'));
  const isTaken = keyFilter(watched, { match, take: wantsMarkers ? 'files' : 'data' });
  const takes = (key: string): boolean => key.startsWith(watched.key) && key.endsWith(suffix) && isTaken(key);
  return ({ bucket, key, literalKey }) =>
    bucket === watched.bucket && (takes(key) || (literalKey !== undefined && takes(literalKey)));
}
