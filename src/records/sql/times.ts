import type { DatePattern } from '../../operations/date-patterns.js';
import { bind, literal, matches, trimmed } from './text.js';

const ISO_DATE = '\\d{4}-\\d{1,2}-\\d{1,2}';
const ISO_TIME = '[T ]([01]?\\d|2[0-3]):\\d{2}(:\\d{2}(\\.\\d{1,6}0*)?)?( ?(Z|UTC|[+-]\\d{2}(:?\\d{2})?))?';

// Spellings with only one reading. Those with slashes and the year last have two, so they are not here.
const PLAIN_DATES = ['%Y/%m/%d', '%Y.%m.%d', '%d.%m.%Y', '%d %b %Y', '%d %B %Y', '%d-%b-%Y', '%b %d, %Y', '%B %d, %Y'];
const PLAIN_TIMES = ['', ' %H:%M', ' %H:%M:%S', ' %I:%M %p', ' %I:%M:%S %p'];

function byPattern(text: string, { strptime, shape }: DatePattern): string {
  const zoned = strptime.includes('%z') ? `regexp_replace(${text}, 'Z$', '+00')` : text;
  let time = `try_strptime(${zoned}, ${literal(strptime)})::TIMESTAMP`;
  // Spark's two-digit years run from 2000, and strptime's from 1969.
  if (strptime.includes('%y')) time = bind('y', time, 'CASE WHEN year(y) < 2000 THEN y + INTERVAL 100 YEAR ELSE y END');
  // strptime takes day 366 of a common year as New Year's Day.
  if (strptime.includes('%j'))
    time = bind('j', time, `CASE WHEN dayofyear(j) > 1 OR NOT contains(${text}, '366') THEN j END`);
  return `CASE WHEN ${matches(text, shape)} THEN ${time} END`;
}

function byItself(text: string): string {
  const formats = PLAIN_DATES.flatMap((date) => PLAIN_TIMES.map((time) => literal(date + time)));
  const withSeconds = `regexp_replace(regexp_replace(${text}, ' ?(Z|UTC)$| ([+-])', '\\2'), '([T ]\\d+:\\d+)($|[+-])', '\\1:00\\2')`;
  return `CASE WHEN ${matches(text, `${ISO_DATE}(${ISO_TIME})?`)} THEN TRY_CAST(${withSeconds} AS TIMESTAMPTZ)::TIMESTAMP
    WHEN regexp_matches(${text}, '\\d{4}') THEN try_strptime(${text}, [${formats.join(', ')}])
    END`;
}

function anyTime(text: string, pattern?: DatePattern): string {
  const time = bind('t', trimmed(text), pattern ? byPattern('t', pattern) : byItself('t'));
  return bind('m', time, 'CASE WHEN year(m) BETWEEN 1 AND 9999 THEN m END');
}

/** Text as a time in UTC, or NULL. Text with no zone is taken to be in UTC. */
export function timestampOf(text: string, pattern?: DatePattern): string {
  const usual = matches(
    text,
    '[12]\\d{3}-\\d\\d-\\d\\d[T ]([01]\\d|2[0-3]):\\d\\d:\\d\\d(\\.\\d{1,6})?(Z|[+-]\\d\\d:\\d\\d)?',
  );
  // A cast straight to TIMESTAMP would drop the offset, and one from TIMESTAMPTZ goes through a slow calendar.
  const quick = `WHEN ${usual} THEN CASE WHEN ${text} LIKE '%Z' OR strlen(${text}) < 25 THEN TRY_CAST(${text} AS TIMESTAMP)
    ELSE make_timestamp(epoch_us(TRY_CAST(${text} AS TIMESTAMPTZ))) END`;
  return `CASE WHEN ${text} IS NULL THEN NULL ${pattern ? '' : quick} ELSE ${anyTime(text, pattern)} END`;
}

/** Text as a date, or NULL. A time of day is dropped only where the pattern names one. */
export function dateOf(text: string, pattern?: DatePattern): string {
  const iso = !pattern || pattern.text === 'yyyy-MM-dd';
  const usual = `WHEN ${text} LIKE '____-__-__' AND ${text} >= '1' THEN TRY_CAST(${text} AS DATE)`;
  const other = pattern
    ? `${anyTime(text, pattern)}::DATE`
    : bind('d', anyTime(text), 'CASE WHEN d = d::DATE THEN d::DATE END');
  return `CASE WHEN ${text} IS NULL THEN NULL ${iso ? usual : ''} ELSE ${other} END`;
}

export function timeAdvice(text: string, kind: 'date' | 'timestamp', pattern?: DatePattern): string {
  if (pattern) return literal(`is not a ${kind} of the pattern ${pattern.text}`);
  const option =
    kind === 'date' ? '`dateFormat` (or the pattern of to_date)' : '`timestampFormat` (or the pattern of to_timestamp)';
  return `CASE WHEN regexp_matches(${text}, '^\\s*\\d{1,2}[/.-]\\d{1,2}[/.-]\\d{2}')
      THEN 'does not say which part is the day: set ${option}, such as dd/MM/yyyy or MM/dd/yyyy'
    WHEN regexp_matches(${text}, ':\\d\\d\\.\\d{6}0*[1-9]') THEN 'is finer than a microsecond: keep it as a string'
    ELSE 'is not a ${kind} in ISO 8601 form: mend it, or set ${option}' END`;
}

/** As JavaScript's toISOString, with microseconds where there are any. */
export function isoText(timestamp: string): string {
  return `CASE WHEN microsecond(${timestamp}) % 1000 = 0 THEN strftime(${timestamp}, '%Y-%m-%dT%H:%M:%S.%gZ')
    ELSE strftime(${timestamp}, '%Y-%m-%dT%H:%M:%S.%fZ') END`;
}
