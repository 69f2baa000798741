import { DateTime } from 'luxon';
import { DrayageError } from '../operations/errors.js';

const DATE_ONLY = /^\d{4}-\d\d-\d\d$/;

/** Reads an ISO date or time. One with no offset is in `zone`; a date alone is its first or last moment. */
export function parseTime(text: string, zone = 'UTC', edge: 'start' | 'end' = 'start'): DateTime<true> {
  const typed = text.trim().replace(/^(\d{4}-\d\d-\d\d) /, '$1T');
  const time = DateTime.fromISO(typed, { zone, setZone: true });
  // Luxon would take a time of day alone as today's.
  if (!time.isValid || !/^\d{4}-?\d\d-?\d\d(T|$)/.test(typed)) {
    throw new DrayageError('InvalidInput', `"${text}" is not a date. Write 2024-01-31 or 2024-01-31T02:00:00Z.`);
  }
  return edge === 'end' && DATE_ONLY.test(typed) ? time.endOf('day') : time;
}

/** As Airflow prints times: `2024-01-01T00:00:00+00:00`. */
export function formatTime(time: DateTime): string {
  return time.toFormat("yyyy-MM-dd'T'HH:mm:ssZZ", { numberingSystem: 'latn', outputCalendar: 'gregory' });
}

/** `time`, in the form that `like` is written in. */
export function formatLike(like: string, time: DateTime): string {
  if (DATE_ONLY.test(like)) return formatTime(time).slice(0, 10);
  return /^\d{8}$/.test(like) ? formatTime(time).slice(0, 10).replaceAll('-', '') : formatTime(time);
}

/** The dates that templates see. They are in UTC, as Airflow's are. */
export function dateNames(time: string, intervalStart: string): Record<string, string> {
  const ts = formatTime(parseTime(time).toUTC());
  return {
    ds: ts.slice(0, 10),
    ds_nodash: ts.slice(0, 10).replaceAll('-', ''),
    ts,
    ts_nodash: ts.slice(0, 19).replace(/[-:]/g, ''),
    execution_date: ts,
    logical_date: ts,
    data_interval_start: formatTime(parseTime(intervalStart).toUTC()),
    data_interval_end: ts,
  };
}
