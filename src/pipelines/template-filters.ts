import { type FilterImplOptions, filters } from 'liquidjs';
import { IANAZone } from 'luxon';
import { formatLike, parseTime } from './times.js';

const UNITS = /^(second|minute|hour|day|week|month|year)s?$/;

function shift(value: unknown, amount: unknown, unit: unknown): string {
  if (!Number.isInteger(amount) || typeof unit !== 'string' || !UNITS.test(unit)) {
    throw new Error("shift takes a whole number and a unit, as in shift: -1, 'day'");
  }
  return formatLike(String(value), parseTime(String(value)).plus({ [unit]: amount }));
}

// Liquid's own reads the clock for 'now', and passes on what it cannot read.
function date(this: unknown, value: unknown, format: unknown, zone: string = 'UTC'): unknown {
  if (typeof format !== 'string') throw new Error("date takes a format, as in date: '%Y/%m/%d'");
  if (!IANAZone.isValidZone(zone)) throw new Error(`there is no time zone "${zone}"`);
  const time = parseTime(String(value), zone).setZone(zone);
  const builtIn = filters.date as (this: unknown, ...args: unknown[]) => unknown;
  return builtIn.call(this, time.toJSDate(), format, -time.offset);
}

export const templateFilters: Record<string, FilterImplOptions> = { shift, date };
