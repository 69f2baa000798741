import { parseDatePattern } from '../operations/date-patterns.js';
import { DrayageError } from '../operations/errors.js';
import { EVERY_ELEMENT, parsePath } from '../operations/field-paths.js';
import type { ColumnType, ReaderOptions } from '../operations/records.js';
import { parseTransform, type Step } from '../operations/transforms.js';
import { excerpt, listOf } from './problems.js';

/** One field of the output, and how it is made. */
export interface Field {
  name: string;
  source: string;
  /** Where to look in a nested row that has no field named `source`. */
  path?: (string | number)[];
  steps: Step[];
}

/** A name that the options or the table's keys expect in the source. */
export interface WantedColumn {
  name: string;
  required: boolean;
  why: 'key' | 'columns' | 'mapping';
}

function stepOf(type: ColumnType, options: ReaderOptions): Step {
  if (type !== 'date' && type !== 'timestamp') return { kind: type };
  const pattern = type === 'date' ? options.dateFormat : options.timestampFormat;
  return { kind: type, pattern: pattern === undefined ? undefined : parseDatePattern(pattern) };
}

function pathOf(source: string): Field['path'] {
  const steps = parsePath(source);
  if (!steps?.length || steps[0] === source || steps.includes(EVERY_ELEMENT)) return undefined;
  return steps.filter((step) => step !== EVERY_ELEMENT);
}

/** The mapped fields or, with no mapping, the declared columns. With a mapping, `columns` types its output. */
export function declaredFields(options: ReaderOptions): Field[] {
  const declared = new Map(Object.entries(options.columns ?? {}).map(([name, type]) => [name, stepOf(type, options)]));
  if (!options.mapping) return [...declared].map(([name, step]) => ({ name, source: name, steps: [step] }));
  const fields = options.mapping.map(({ source_field: source, target_field: name = source, transform }) => {
    const steps = [...parseTransform(transform), declared.get(name)].filter((step) => step !== undefined);
    return { name, source, path: pathOf(source), steps };
  });
  const stray = [...declared.keys()].find((name) => !fields.some((field) => field.name === name));
  if (stray === undefined) return fields;
  throw new DrayageError(
    'InvalidInput',
    `\`columns\` names ${excerpt(stray)}, which is no target field of \`mapping\`.`,
  );
}

export function plainField(name: string): Field {
  return { name, source: name, steps: [] };
}

/** A field with a default may be absent from the source. */
export function wantedColumns(options: ReaderOptions): WantedColumn[] {
  return declaredFields(options).map(({ source, steps }) => ({
    name: source,
    required: !steps.some(({ kind }) => kind === 'default'),
    why: options.mapping ? 'mapping' : 'columns',
  }));
}

/** Finds a name as it is, or else whatever its letter case and the spaces, hyphens or underscores between its words. */
export function findName(names: string[], name: string): number {
  const fold = (text: string): string =>
    text
      .trim()
      .normalize()
      .toLowerCase()
      .replace(/[\s_-]+/g, '_');
  const folded = fold(name);
  return names.includes(name) ? names.indexOf(name) : names.findIndex((other) => fold(other) === folded);
}

export function missingColumn(url: string, { name, why }: WantedColumn, found: string[], advice = ''): DrayageError {
  const subject = why === 'key' ? `key column ${excerpt(name)}` : `column ${excerpt(name)}, which \`${why}\` names`;
  const optional = why === 'mapping' ? ' If the field may be absent, give it the rule default(null).' : '';
  return new DrayageError(
    why === 'key' ? 'MissingKeyColumn' : 'MissingColumn',
    `${url} has no ${subject}. It has ${listOf(found)}.${optional} ${advice}`.trim(),
  );
}
