import { bind, matches, trimmed } from './text.js';

export interface NumberStyle {
  decimalSeparator?: '.' | ',';
  /** Files with semicolons mostly come from places where 1.234 is a thousand and more. */
  semicolons?: boolean;
}

const JSON_NUMBER = '-?(0|[1-9]\\d*)(\\.\\d+)?';
const EXPONENT = '([eE][+-]?0*[0-3]?\\d{1,2})?';
const ANY_NUMBER = `[+-]?(\\d+\\.?\\d*|\\.\\d+)${EXPONENT}`;
const MAYBE_THOUSANDS = '[+-]?[1-9]\\d{0,2}\\.\\d{3}';
const SPACES = " \u00a0\u202f'\u2019";

function grouped(separators: string, decimal: string): string {
  return `[+-]?[1-9]\\d{0,2}([${separators}]\\d{3})+${decimal}`;
}

/** Takes out thousands separators and leaves a decimal point, where the style allows only one reading. */
function withPoint(text: string, { decimalSeparator, semicolons }: NumberStyle): string {
  const without = (characters: string): string =>
    `regexp_replace(${text}, '[${characters.replace("'", "''")}]', '', 'g')`;
  if (decimalSeparator === ',') {
    return `CASE WHEN ${matches(text, grouped(`.${SPACES}`, '(,\\d*)?'))} THEN replace(${without(`.${SPACES}`)}, ',', '.')
      WHEN NOT contains(${text}, '.') THEN replace(${text}, ',', '.') END`;
  }
  const forms = decimalSeparator
    ? [grouped(`,${SPACES}`, '(\\.\\d*)?')]
    : [grouped(',', '\\.\\d+'), grouped(',', ',\\d{3}'), grouped(SPACES, '(\\.\\d*)?')];
  const ambiguous = semicolons && !decimalSeparator ? `WHEN ${matches(text, MAYBE_THOUSANDS)} THEN NULL` : '';
  return `CASE WHEN ${matches(text, forms.join('|'))} THEN ${without(`,${SPACES}`)} ${ambiguous} ELSE ${text} END`;
}

/** Moves the point of a number without a plus sign by its exponent, and drops the zeros that this leaves spare. */
function writtenOut(number: string): string {
  const parts = `regexp_extract(${number}, '(-?)(\\d*)\\.?(\\d*)[eE]?(.*)', ['sign', 'whole', 'fraction', 'exponent'])`;
  const digits = '(p.whole || p.fraction)';
  const point = '(strlen(p.whole) + coalesce(TRY_CAST(p.exponent AS INTEGER), 0))';
  const padded = `(repeat('0', 1 - ${point}) || ${digits} || repeat('0', ${point} - strlen(${digits})))`;
  const whole = `coalesce(nullif(ltrim(left(${padded}, greatest(${point}, 1)), '0'), ''), '0')`;
  return bind('p', parts, `p.sign || ${whole} || rtrim('.' || substr(${padded}, greatest(${point}, 1) + 1), '.')`);
}

/** Text as a JSON number with no exponent and every digit kept, or NULL. */
export function numberOf(text: string, style: NumberStyle): string {
  const doubtful = style.semicolons && !style.decimalSeparator;
  const usual = style.decimalSeparator === ',' || doubtful ? '-?(0|[1-9]\\d*)' : JSON_NUMBER;
  const pointed = bind('t', `replace(${trimmed(text)}, '\u2212', '-')`, withPoint('t', style));
  const unusual = bind('n', pointed, `CASE WHEN ${matches('n', ANY_NUMBER)} THEN ${writtenOut("ltrim(n, '+')")} END`);
  return `CASE WHEN ${text} IS NULL OR ${matches(text, usual)} THEN ${text} ELSE ${unusual} END`;
}

/** Why text is no number, where an option would settle it. Otherwise NULL. */
export function separatorAdvice(text: string, style: NumberStyle): string {
  if (style.decimalSeparator) return 'NULL';
  const readable = `${bind('t', trimmed(text), matches('t', `[+-]?[\\d.${SPACES}]*,\\d+|${MAYBE_THOUSANDS}|${grouped('.', '\\.\\d{3}')}`))}`;
  return `CASE WHEN ${readable} AND (${numberOf(text, style)}) IS NULL THEN 'is ambiguous as a number: set \`decimalSeparator\` to "," or "."' END`;
}

// The functions below take the output of numberOf.

export function wholeDigits(number: string): string {
  return `strlen(ltrim(split_part(${number}, '.', 1), '-0'))`;
}

export function decimalPlaces(number: string): string {
  return `strlen(rtrim(split_part(${number}, '.', 2), '0'))`;
}

/** One spelling for each value, as DynamoDB compares keys. */
export function canonical(number: string): string {
  const short = `CASE WHEN contains(${number}, '.') THEN rtrim(rtrim(${number}, '0'), '.') ELSE ${number} END`;
  return `CASE WHEN ${number} GLOB '-0*' AND trim(${number}, '-0.') = '' THEN '0' ELSE ${short} END`;
}

function significantDigits(number: string): string {
  return `strlen(trim(replace(${number}, '.', ''), '-0'))`;
}

export function beyondDynamoDb(number: string): string {
  return `CASE WHEN strlen(${number}) > 38 THEN ${significantDigits(number)} > 38 OR ${wholeDigits(number)} > 126
    OR ${matches(number, '-?0\\.0{130,}[1-9].*')} ELSE false END`;
}

/** As `WireEncoder` counts. */
export function dynamoDbBytes(number: string): string {
  return `(2 + (${significantDigits(number)} >> 1) + starts_with(${number}, '-')::INTEGER)`;
}

/** The DuckDB type that holds numbers of this many digits exactly, if there is one. */
export function numberType(whole: number, places: number): string | undefined {
  if (whole + places > 38) return undefined;
  if (places === 0 && whole <= 18) return 'BIGINT';
  return `DECIMAL(${whole + places <= 18 ? 18 : 38},${places})`;
}
