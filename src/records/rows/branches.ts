import { DrayageError } from '../../operations/errors.js';
import type { ReaderOptions } from '../../operations/records.js';
import { csvSource } from '../csv/source.js';
import type { Database } from '../database.js';
import { declaredFields, type Field, plainField } from '../fields.js';
import { MAX_COLUMNS } from '../limits.js';
import { excerpt } from '../problems.js';
import { FieldQuery, type RowSource } from '../sql/field-query.js';
import { ABSENT, type Typed } from '../sql/typed.js';
import type { Staged } from '../staging/stage.js';
import { jsonNames, jsonSource } from './json-source.js';
import type { PlacedParquet } from './parquet-source.js';

export interface Segment extends Staged {
  parquet: PlacedParquet[];
}

export type Column = Typed & { name: string };

/** The rows of one layout. */
export interface Branch {
  query: FieldQuery;
  /** `origin` says who chose the type: a cast, the typed source, or nobody (`text` from CSV, or an `absent` field). */
  columns: (Column & { field: Field; origin: 'declared' | 'source' | 'text' | 'absent' })[];
}

async function fieldsOf(segment: Segment, options: ReaderOptions, database: Database): Promise<Field[]> {
  const declared = declaredFields(options);
  const found = options.mapping
    ? []
    : [
        ...[...segment.csv.values()].flatMap(({ layout }) => layout.names.filter(Boolean)),
        ...(segment.documents?.rows ? await jsonNames(segment.documents, database) : []),
        ...segment.parquet.flatMap(({ columns }) => columns.map(({ name }) => name)),
      ];
  const names = [...new Set([...found, ...declared.map(({ name }) => name)])];
  if (names.length > MAX_COLUMNS)
    throw new DrayageError('LimitExceeded', `The source has more than ${MAX_COLUMNS} fields.`);
  const folded = names.map((name) => name.toLowerCase());
  const clash = names.find((name, index) => /^$|\0/.test(name) || folded.indexOf(name.toLowerCase()) !== index);
  if (clash !== undefined) {
    throw new DrayageError(
      'InvalidColumnName',
      `${excerpt(clash)} cannot name a column: it is empty, or differs from another only in letter case. Rename it with \`mapping\`.`,
    );
  }
  return names.map((name) => declared.find((field) => field.name === name) ?? plainField(name));
}

async function sourcesOf(segment: Segment, fields: Field[], options: ReaderOptions): Promise<RowSource[]> {
  const sources = [...segment.csv.values()]
    .filter(({ file }) => file.rows > 0)
    .map(({ layout, file }) => csvSource(layout, file, options));
  if (segment.documents?.rows) sources.push(jsonSource(segment.documents, fields, options));
  if (segment.parquet.length > 0) {
    const { parquetSource } = await import('./parquet-source.js');
    const bySchema = Map.groupBy(segment.parquet, ({ columns }) =>
      JSON.stringify(columns.map(({ name, type }) => [name, type.alias, type.toString()])),
    );
    sources.push(...[...bySchema.values()].map((files) => parquetSource(files, options)));
  }
  const empty = {
    sql: 'SELECT 0::BIGINT AS _at, 0 AS _line LIMIT 0',
    raw: "''",
    style: {},
    checks: [],
    input: () => ABSENT,
  };
  return sources.length > 0 ? sources : [empty];
}

export async function branchesOf(segment: Segment, options: ReaderOptions, database: Database): Promise<Branch[]> {
  const fields = await fieldsOf(segment, options, database);
  return (await sourcesOf(segment, fields, options)).map((source) => {
    const query = new FieldQuery(source);
    const originOf = (field: Field): Branch['columns'][number]['origin'] => {
      if (source.input(field) === ABSENT && field.steps.length === 0) return 'absent';
      if (field.steps.some(({ kind }) => !/^(default|trim|lowercase|uppercase)$/.test(kind))) return 'declared';
      return source.untyped ? 'text' : 'source';
    };
    return {
      query,
      columns: fields.map((field) => ({ ...query.field(field), name: field.name, field, origin: originOf(field) })),
    };
  });
}
