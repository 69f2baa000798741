/** Reads an ISO 8601 date or time. One with no offset is in UTC, whatever the worker's own zone. */
export function toEpochMs(instant: string): number {
  const iso = instant.replace(' ', 'T');
  return Date.parse(/T[\d:.]+$/.test(iso) ? `${iso}Z` : iso);
}
