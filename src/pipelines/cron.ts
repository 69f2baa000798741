import type { CalendarSpec } from '@temporalio/client';
import { type CronExpression, CronExpressionParser } from 'cron-parser';
import { invalidPipeline } from './problems.js';

const PRESETS = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@quarterly', '0 0 1 */3 *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);
const DAYS = ['SUNDAY', 'MONDAY', 'TUESDAY', 'WEDNESDAY', 'THURSDAY', 'FRIDAY', 'SATURDAY'] as const;
export const MONTHS = [
  ...(['JANUARY', 'FEBRUARY', 'MARCH', 'APRIL', 'MAY', 'JUNE', 'JULY'] as const),
  ...(['AUGUST', 'SEPTEMBER', 'OCTOBER', 'NOVEMBER', 'DECEMBER'] as const),
];

const everyFourthYear = (...starts: number[]): CalendarSpec['year'] => {
  return starts.map((start) => ({ start, end: 2099, step: 4 }));
};
const MONTH_LENGTHS = [
  { days: 31, months: [1, 3, 5, 7, 8, 10, 12] },
  { days: 30, months: [4, 6, 9, 11] },
  { days: 29, months: [2], year: everyFourthYear(2000) },
  { days: 28, months: [2], year: everyFourthYear(2001, 2002, 2003) },
];

export function parseCron(text: string, tz = 'UTC', currentDate?: Date): CronExpression {
  const cron = PRESETS.get(text.toLowerCase()) ?? text;
  const fields = cron.split(/\s+/);
  const refuse = (why: string): Error => invalidPipeline(`"${text}" is not a schedule: ${why}`);
  if (cron.startsWith('@')) throw refuse(`the presets are ${[...PRESETS.keys()].join(', ')}, @once and @every 90s.`);
  if (fields.length !== 5) {
    const why = 'Programs disagree on what a sixth means; for seconds, write `@every 30s`.';
    throw refuse(`cron has five fields (minute, hour, day, month, weekday), and this has ${fields.length}. ${why}`);
  }
  // The parser would pick a random value for H.
  if (/\bH\b|[\dL]W\b/i.test(cron)) throw refuse('H and W are not supported.');
  try {
    const expression = CronExpressionParser.parse(cron, { tz, currentDate });
    // It refuses a date that never comes, such as 30 February, only when asked for one.
    expression.next();
    expression.reset();
    return expression;
  } catch (error) {
    throw refuse(`${(error as Error).message}.`);
  }
}

/** A cron as Temporal's calendars. Temporal wants a day to match both day fields, and cron wants either. */
export function cronCalendars(text: string): CalendarSpec[] {
  const { minute, hour, dayOfMonth, month, dayOfWeek } = parseCron(text).fields;
  const inMonths = (numbers: readonly number[], days: CalendarSpec): CalendarSpec[] => {
    const names = MONTHS.filter((_, at) => numbers.includes(at + 1) && month.values.includes((at + 1) as never));
    if (names.length === 0) return [];
    return [{ minute: [...minute.values], hour: [...hour.values], month: names, ...days, comment: text }];
  };
  const atMonthEnd = (lastDays: number, days: CalendarSpec): CalendarSpec[] =>
    MONTH_LENGTHS.flatMap(({ days: end, months, year }) => {
      return inMonths(months, { ...days, dayOfMonth: { start: end - lastDays + 1, end }, year });
    });
  const weekdays = (values: (number | string)[]): CalendarSpec => ({
    dayOfWeek: DAYS.filter((_, at) => values.some((value) => Number.parseInt(String(value)) % 7 === at)),
  });

  const dates = dayOfMonth.values.filter((value) => typeof value === 'number');
  const byDate = [
    ...(dates.length > 0 ? inMonths(month.values, { dayOfMonth: dates }) : []),
    ...(dayOfMonth.hasLastChar ? atMonthEnd(1, {}) : []),
  ];
  if (dayOfWeek.isWildcard) return byDate;

  const plain = dayOfWeek.values.filter((value) => typeof value === 'number');
  const last = dayOfWeek.values.filter((value) => typeof value === 'string');
  const { nthDay } = dayOfWeek;
  const nthWeek = nthDay > 0 ? { dayOfMonth: { start: nthDay * 7 - 6, end: Math.min(31, nthDay * 7) } } : {};
  const byWeekday = [
    ...(plain.length > 0 ? inMonths(month.values, { ...weekdays(plain), ...nthWeek }) : []),
    ...(last.length > 0 ? atMonthEnd(7, weekdays(last)) : []),
  ];
  return dayOfMonth.isWildcard ? byWeekday : [...byDate, ...byWeekday];
}
