import { parseDatePattern } from '../../operations/date-patterns.js';
import type { ReaderOptions } from '../../operations/records.js';
import { mergeProfiles, type Profile } from '../../operations/warehouse-columns.js';
import type { Branch } from '../rows/branches.js';
import { readRows, type Stretch } from '../rows/stretch.js';
import { decimalPlaces, numberOf, type NumberStyle, wholeDigits } from '../sql/numbers.js';
import { literal, matches } from '../sql/text.js';
import { dateOf, timestampOf } from '../sql/times.js';
import { asText, isNested, isNumeric } from '../sql/typed.js';
import type { SourceFile } from '../types.js';
import { columnOf } from './match.js';

type Column = Branch['columns'][number];

const ISO_DATE = '\\d{4}-\\d\\d-\\d\\d';
const KINDS: [type: RegExp, kind: string][] = [
  [/^(U?(TINY|SMALL)INT|INTEGER)$/, 'integer'],
  [/^(FLOAT|DOUBLE)$/, 'float'],
  [/^BOOLEAN$/, 'boolean'],
  [/^DATE$/, 'date'],
  [/^TIMESTAMP(?!_NS)/, 'timestamp'],
  [/^BLOB$/, 'binary'],
  [/^JSON$/, 'json'],
];

/** The kind that a typed column has, whatever its values. */
function fixedKind({ type, origin, field }: Column): string | undefined {
  const declaredJson = field.steps.some(({ kind }) => /^json$|Set$/.test(kind));
  if (origin === 'text' || origin === 'absent' || (type === 'JSON' && !declaredJson)) return undefined;
  if (isNested(type)) return 'json';
  if (type.startsWith('DECIMAL')) return type.toLowerCase().replace(' ', '');
  return KINDS.find(([types]) => types.test(type))?.[1] ?? (isNumeric(type) ? 'number' : 'text');
}

/** Dates count only in ISO form or in the pattern that the options give. */
function kindOfText(text: string, number: string, { dateFormat, timestampFormat }: ReaderOptions): string {
  const isDate = dateFormat
    ? `${dateOf(text, parseDatePattern(dateFormat))} IS NOT NULL`
    : `${matches(text, ISO_DATE)} AND TRY_CAST(${text} AS DATE) > DATE '0000-12-31'`;
  const time = timestampFormat
    ? timestampOf(text, parseDatePattern(timestampFormat))
    : `CASE WHEN ${matches(text, `${ISO_DATE}[T ].+`)} THEN ${timestampOf(text)} END`;
  return `CASE WHEN ${text} IS NULL OR ${text} = '' THEN NULL
    WHEN ${number} IS NOT NULL THEN 'number' WHEN lower(${text}) IN ('true', 'false') THEN 'boolean'
    WHEN ${isDate} THEN 'date' WHEN ${time} IS NOT NULL THEN 'timestamp' ELSE 'text' END`;
}

function kindOfJson(json: string, number: string): string {
  return `CASE WHEN ${number} IS NOT NULL THEN 'number' WHEN ${json} IN ('true', 'false') THEN 'boolean'
    WHEN ${json}[1] IN ('[', '{') THEN 'json' WHEN ${json} <> 'null' THEN 'text' END`;
}

function numberIn(column: Column, text: string, style: NumberStyle): string {
  if (column.origin === 'text') {
    // `007`, `+1` and `0E8` stay codes. Thousands may be grouped only where the options say what the point is.
    const whole = style.decimalSeparator ? '[1-9][\\d.,\\pZ]*' : '[1-9]\\d*';
    const plain = `-?(0|${whole})([.,]\\d+([eE][+-]?\\d+)?)?`;
    return `CASE WHEN ${matches(text, plain)} THEN ${numberOf(text, style)} END`;
  }
  if (column.type === 'JSON') return `CASE WHEN ascii(${column.sql}) BETWEEN 45 AND 57 THEN ${numberOf(text, {})} END`;
  return isNumeric(column.type) ? text : 'NULL::VARCHAR';
}

/** A select list of each value's kind, its bytes and, if it is one, the number written out. */
function measures({ query }: Branch, columns: Column[], options: ReaderOptions): string {
  const selected = columns.map((column, index) => {
    const text = query.add({ type: 'VARCHAR', sql: asText(column) }, [column]);
    const number = query.add({ type: 'VARCHAR', sql: numberIn(column, text.sql, query.source.style) }, [column, text]);
    const varying =
      column.type === 'JSON' ? kindOfJson(column.sql, number.sql) : kindOfText(text.sql, number.sql, options);
    const fixed = fixedKind(column);
    return `${fixed ? literal(fixed) : varying} AS k${index}, strlen(${text.sql}) AS b${index}, ${number.sql} AS n${index}`;
  });
  return selected.join(', ');
}

async function profileStretch(stretch: Stretch, options: ReaderOptions, known: string[]): Promise<Profile[]> {
  const isNew = ({ name }: Column): boolean => columnOf(name, known) < 0;
  const columns = stretch.branches[0]?.columns.filter(isNew) ?? [];
  if (columns.length === 0) return [];
  const relation = stretch.goodRows((branch) => measures(branch, branch.columns.filter(isNew), options));
  // A column of 12.0 and 13.0 is one of decimals, whatever this source happens to hold.
  const summaries = columns.map(
    (_, at) => `{kinds: coalesce(list(DISTINCT k${at}), []), bytes: coalesce(max(b${at}), 0)::INTEGER,
      wholeDigits: coalesce(max(${wholeDigits(`n${at}`)}), 0)::INTEGER,
      decimalPlaces: coalesce(max(greatest(${decimalPlaces(`n${at}`)}, contains(n${at}, '.')::INTEGER)), 0)::INTEGER}`,
  );
  const [row] = await stretch.database.all<{ found: Omit<Profile, 'name'>[] }>(
    `SELECT [${summaries.join(', ')}] AS found FROM ${relation}`,
  );
  return columns.flatMap((column, index) => {
    const found = row?.found[index];
    const kinds = [fixedKind(column), ...(found?.kinds ?? [])].filter((kind) => typeof kind === 'string');
    return found ? [{ ...found, name: column.name, kinds }] : [];
  });
}

/** Looks at every value of the fields that have no column among `known`. Bad rows do not count. */
export async function profileFields(
  files: SourceFile[],
  options: ReaderOptions,
  known: string[],
  signal?: AbortSignal,
): Promise<Profile[]> {
  return mergeProfiles(
    (await readRows(files, options, signal, (stretch) => profileStretch(stretch, options, known))).flat(),
  );
}
