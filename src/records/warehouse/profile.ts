import type { ReaderOptions } from '../../operations/records.js';
import { mergeProfiles, type Profile } from '../../operations/warehouse-columns.js';
import type { Branch } from '../rows/branches.js';
import { readRows, type Stretch } from '../rows/stretch.js';
import { decimalPlaces, numberOf, type NumberStyle, wholeDigits } from '../sql/numbers.js';
import { literal, matches } from '../sql/text.js';
import { timestampOf } from '../sql/times.js';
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

/** Text counts as a number only in the plain spelling of one, so `007`, `+1` and `0E8` stay codes. */
function kindOfText(text: string, number: string): string {
  return `CASE WHEN ${text} IS NULL OR ${text} = '' THEN NULL
    WHEN ${number} IS NOT NULL THEN 'number'
    WHEN lower(${text}) IN ('true', 'false') THEN 'boolean'
    WHEN ${matches(text, ISO_DATE)} AND TRY_CAST(${text} AS DATE) > DATE '0000-12-31' THEN 'date'
    WHEN ${matches(text, `${ISO_DATE}[T ].+`)} AND ${timestampOf(text)} IS NOT NULL THEN 'timestamp' ELSE 'text' END`;
}

function kindOfJson(json: string, number: string): string {
  return `CASE WHEN ${number} IS NOT NULL THEN 'number' WHEN ${json} IN ('true', 'false') THEN 'boolean'
    WHEN ${json}[1] IN ('[', '{') THEN 'json' WHEN ${json} <> 'null' THEN 'text' END`;
}

function numberIn(column: Column, text: string, style: NumberStyle): string {
  if (column.origin === 'text') {
    const plain = `-?(0|[1-9]\\d*)(${style.decimalSeparator === ',' ? ',' : '\\.'}\\d+)?`;
    return `CASE WHEN ${matches(text, plain)} THEN ${numberOf(text, style)} END`;
  }
  if (column.type === 'JSON') return `CASE WHEN ascii(${column.sql}) BETWEEN 45 AND 57 THEN ${numberOf(text, {})} END`;
  return isNumeric(column.type) ? text : 'NULL::VARCHAR';
}

/** A select list of each value's kind, its bytes and, if it is one, the number written out. */
function measures({ query }: Branch, columns: Column[]): string {
  const selected = columns.map((column, index) => {
    const text = query.add({ type: 'VARCHAR', sql: asText(column) }, [column]);
    const number = query.add({ type: 'VARCHAR', sql: numberIn(column, text.sql, query.source.style) }, [column, text]);
    const varying = column.type === 'JSON' ? kindOfJson(column.sql, number.sql) : kindOfText(text.sql, number.sql);
    const fixed = fixedKind(column);
    return `${fixed ? literal(fixed) : varying} AS k${index}, strlen(${text.sql}) AS b${index}, ${number.sql} AS n${index}`;
  });
  return selected.join(', ');
}

async function profileStretch(stretch: Stretch, known: string[]): Promise<Profile[]> {
  const isNew = ({ name }: Column): boolean => columnOf(name, known) < 0;
  const columns = stretch.branches[0]?.columns.filter(isNew) ?? [];
  if (columns.length === 0) return [];
  const relation = stretch.goodRows((branch) => measures(branch, branch.columns.filter(isNew)));
  const summaries = columns.map(
    (_, at) => `{kinds: coalesce(list(DISTINCT k${at}), []), bytes: coalesce(max(b${at}), 0)::INTEGER,
      wholeDigits: coalesce(max(${wholeDigits(`n${at}`)}), 0)::INTEGER,
      decimalPlaces: coalesce(max(${decimalPlaces(`n${at}`)}), 0)::INTEGER}`,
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
  return mergeProfiles((await readRows(files, options, signal, (stretch) => profileStretch(stretch, known))).flat());
}
