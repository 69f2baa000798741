/** A Spark date pattern, as a strptime format and a regular expression that holds strptime to the pattern's widths. */
export interface DatePattern {
  text: string;
  strptime: string;
  shape: string;
}

const TWO = '\\d{2}';
const ONE_OR_TWO = '\\d{1,2}';
const LETTERS: [letters: RegExp, strptime: string, shape: string][] = [
  [/^(y|yyyy)$/, '%Y', '\\d{4}'],
  [/^yy$/, '%y', TWO],
  [/^[ML]$/, '%m', ONE_OR_TWO],
  [/^[ML]{2}$/, '%m', TWO],
  [/^[ML]{3}$/, '%b', '[A-Za-z]{3}'],
  [/^[ML]{4}$/, '%B', '[A-Za-z]+'],
  [/^d$/, '%d', ONE_OR_TWO],
  [/^dd$/, '%d', TWO],
  [/^D{1,3}$/, '%j', '\\d{1,3}'],
  [/^E{1,3}$/, '%a', '[A-Za-z]{3}'],
  [/^EEEE$/, '%A', '[A-Za-z]+'],
  [/^H$/, '%H', ONE_OR_TWO],
  [/^HH$/, '%H', TWO],
  [/^h$/, '%I', ONE_OR_TWO],
  [/^hh$/, '%I', TWO],
  [/^m$/, '%M', ONE_OR_TWO],
  [/^mm$/, '%M', TWO],
  [/^s$/, '%S', ONE_OR_TWO],
  [/^ss$/, '%S', TWO],
  [/^S{1,6}$/, '%f', '\\d{1,6}'],
  [/^a$/, '%p', '[AaPp][Mm]'],
  [/^(X{1,3}|x{1,3}|Z{1,3}|Z{5})$/, '%z', '(Z|[+-]\\d{2}(:?\\d{2})?)'],
];

/** Throws an Error that says what is wrong with the pattern. */
export function parseDatePattern(text: string): DatePattern {
  let strptime = '';
  let shape = '';
  for (const [token, quoted, letter] of text.matchAll(/'((?:[^']|'')*)'|([A-Za-z])\2*|[^]/g)) {
    if (letter || '[]'.includes(token)) {
      const known = LETTERS.find(([letters]) => letters.test(token));
      if (!known)
        throw new Error(`the date pattern "${text}" has "${token}"; use y, M, d, D, E, H, h, m, s, S, a, X, Z`);
      strptime += known[1];
      shape += known[2];
    } else {
      const literal = quoted === undefined ? token : quoted.replaceAll("''", "'") || "'";
      strptime += literal.replaceAll('%', '%%');
      shape += literal.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    }
  }
  if (!/%[Yy]/.test(strptime)) throw new Error(`the date pattern "${text}" has no year (yyyy)`);
  if (strptime.includes('%M') && !/%[HI]/.test(strptime)) {
    throw new Error(`the date pattern "${text}" has minutes (mm) and no hour; the month is MM`);
  }
  if (strptime.includes('%j') && /%[mbB]/.test(strptime)) {
    throw new Error(`the date pattern "${text}" has a month and the day of the year (D); the day of the month is dd`);
  }
  if (strptime.includes('%I') && !strptime.includes('%p')) {
    throw new Error(`the date pattern "${text}" has a 12-hour clock (hh) and no AM or PM (a); the 24-hour clock is HH`);
  }
  return { text, strptime, shape };
}
