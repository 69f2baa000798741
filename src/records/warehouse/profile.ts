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
const NO_SIZES = { bytes: 0, wholeDigits: 0, decimalPlaces: 0 };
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

function numberInText(text: string, style: NumberStyle): string {
  // `007`, `+1` and `0E8` stay codes. Thousands may be grouped only where the options say what the point is.
  const whole = style.decimalSeparator ? '[1-9][\\d.,\\pZ]*' : '[1-9]\\d*';
  return `CASE WHEN ${matches(text, `-?(0|${whole})([.,]\\d+([eE][+-]?\\d+)?)?`)} THEN ${numberOf(text, style)} END`;
}

/** A row for each cell, so that the tests below are compiled once, and not for each of a wide table's columns. */
function cellsOf(columns: Column[]): string {
  const formOf = ({ type, origin }: Column): string =>
    type === 'JSON' ? 'json' : origin === 'text' ? 'text' : isNumeric(type) ? 'number' : 'other';
  const values = columns.map((column) => (column.type === 'JSON' ? column.sql : asText(column)));
  return `unnest(range(${columns.length})) AS place, unnest([${values.join(', ')}]) AS v,
    unnest([${columns.map((column) => literal(formOf(column))).join(', ')}]) AS form,
    unnest([${columns.map((column) => fixedKind(column) === undefined).join(', ')}]) AS varies`;
}

async function profileStretch(stretch: Stretch, options: ReaderOptions, known: string[]): Promise<Profile[]> {
  const newOf = (branch: Branch): Column[] => branch.columns.filter(({ name }) => columnOf(name, known) < 0);
  const layouts = stretch.branches.map(newOf);
  if (!layouts[0]?.length) return [];
  const semicolons = stretch.branches.some(({ query }) => query.source.style.semicolons);
  const numbered = `SELECT *, CASE WHEN form = 'number' THEN v
      WHEN form = 'text' THEN ${numberInText('v', { decimalSeparator: options.decimalSeparator, semicolons })}
      WHEN form = 'json' AND ascii(v) BETWEEN 45 AND 57 THEN ${numberOf('v', {})} END AS n
    FROM ${stretch.goodRows((branch) => cellsOf(newOf(branch)))}`;
  const kind = `CASE WHEN NOT varies THEN NULL WHEN form = 'json' THEN ${kindOfJson('v', 'n')} ELSE ${kindOfText('v', 'n', options)} END`;
  // A column of 12.0 and 13.0 is one of decimals, whatever this source happens to hold.
  const places = `greatest(${decimalPlaces('n')}, contains(n, '.')::INTEGER)`;
  const found = await stretch.database.all<Omit<Profile, 'name' | 'kinds'> & { place: number; kind: string | null }>(
    `SELECT place::INTEGER AS place, ${kind} AS kind, coalesce(max(strlen(v)), 0)::INTEGER AS bytes,
      coalesce(max(${wholeDigits('n')}), 0)::INTEGER AS wholeDigits, coalesce(max(${places}), 0)::INTEGER AS decimalPlaces
    FROM (${numbered}) GROUP BY 1, 2`,
  );
  const profileOf = (name: string, kind: string | null | undefined, sizes = NO_SIZES): Profile => {
    return { ...sizes, name, kinds: kind ? [kind] : [] };
  };
  return [
    ...layouts.flat().map((column) => profileOf(column.name, fixedKind(column))),
    ...found.map(({ place, kind: seen, ...sizes }) => profileOf(layouts[0]?.[place]?.name ?? '', seen, sizes)),
  ];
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
