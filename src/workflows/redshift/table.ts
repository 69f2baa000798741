// What a table is, or is to be, and which of its columns a load fills.
import type { Checked } from '../../operations/catalogue.js';
import type { NewTable } from '../../operations/redshift-load.js';
import {
  describeTableName,
  foldName,
  quoteLiteral,
  splitTableName,
  type TableName,
} from '../../operations/redshift-text.js';
import { parseRedshiftType, redshiftTypeName } from '../../operations/redshift-types.js';
import { inferType, type Profile, type TargetColumn } from '../../operations/warehouse-columns.js';
import { failure } from '../runtime/failure.js';
import type { RedshiftSession } from './session.js';

export type LoadInput = Checked<'loadRedshift'>;

export interface TableColumn {
  name: string;
  type: string;
  notNull?: boolean;
  hasDefault?: boolean;
  identity?: boolean;
  inPrimaryKey?: boolean;
}

interface CatalogueRow {
  relation: string;
  name: string;
  position: number;
  type: string;
  required: boolean;
  fallback: string | null;
  keys: string | null;
}

/** The table's columns in order; none if there is no such table. */
export async function readColumns(session: RedshiftSession, name: TableName): Promise<TableColumn[]> {
  const { schema, table } = splitTableName(name);
  // Names keep their capitals only where enable_case_sensitive_identifier is on.
  const spellings = (text: string): string => `(${quoteLiteral(text)}, ${quoteLiteral(foldName(text))})`;
  const rows = await session.query<CatalogueRow>(
    `the lookup of ${describeTableName(name)}`,
    `SELECT c.relname::varchar AS relation, a.attname::varchar AS name, a.attnum AS "position", a.attnotnull AS required,
      format_type(a.atttypid, a.atttypmod) AS "type", pg_get_expr(d.adbin, d.adrelid) AS fallback,
      array_to_string(k.conkey, ',') AS keys
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
    LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p'
    WHERE c.relkind = 'r' AND c.relname IN ${spellings(table)}
      AND ${schema === undefined ? 'pg_table_is_visible(c.oid)' : `n.nspname IN ${spellings(schema)}`}
    ORDER BY a.attnum`,
  );
  const exact = rows.filter(({ relation }) => relation === table);
  return (exact.length > 0 ? exact : rows).map(({ name: column, position, type, required, fallback, keys }) => ({
    name: column,
    type,
    notNull: required,
    hasDefault: fallback !== null,
    identity: /^"?identity"?\(/.test(fallback ?? ''),
    inPrimaryKey: keys?.split(',').includes(String(position)) ?? false,
  }));
}

export function newTableOf({ createTable }: LoadInput): NewTable {
  return typeof createTable === 'object' ? createTable : {};
}

/** The columns for `profiles` and for the declared `types`, which win. The source's order is kept. */
export function newColumns(profiles: Profile[], types: NewTable['types'] = {}): TableColumn[] {
  const columns = new Map<string, string>();
  for (const profile of profiles) columns.set(foldName(profile.name.trim()), redshiftTypeName(inferType(profile)));
  for (const [name, type] of Object.entries(types)) columns.set(foldName(name), type);
  return [...columns].map(([name, type]) => ({ name, type }));
}

export function findColumns(names: string[], columns: TableColumn[], option: string): TableColumn[] {
  return names.map((name) => {
    const found =
      columns.find((column) => column.name === name) ?? columns.find((column) => column.name === foldName(name));
    if (found) return found;
    const known = columns.map((column) => column.name).join(', ');
    throw failure('UnknownColumn', `${option} names "${name}", which is not among the columns to load: ${known}.`);
  });
}

/** Redshift fills an identity column itself, unless COPY is told EXPLICIT_IDS. */
export function loadableColumns({ columnList }: LoadInput, columns: TableColumn[], explicitIds = false): TableColumn[] {
  const loadable = columns.filter(({ identity }) => explicitIds || !identity);
  return columnList ? findColumns(columnList, loadable, '`columnList`') : loadable;
}

/** None unless the load is an upsert. */
export function upsertKeysOf(input: LoadInput, columns: TableColumn[], loaded: TableColumn[]): string[] {
  if (input.mode !== 'upsert') return [];
  const primaryKey = columns.filter(({ inPrimaryKey }) => inPrimaryKey).map(({ name }) => name);
  const keys = input.upsertKeys ?? (primaryKey.length > 0 ? primaryKey : newTableOf(input).primaryKey);
  if (keys) return findColumns(keys, loaded, 'The key').map(({ name }) => name);
  throw failure('MissingKey', `${describeTableName(input)} has no primary key, so an upsert needs \`upsertKeys\`.`);
}

export function targetColumns(columns: TableColumn[], keys: string[]): TargetColumn[] {
  return columns.map(({ name, type, notNull, hasDefault }) => ({
    name,
    type: parseRedshiftType(type) ?? { kind: 'text' },
    required: keys.includes(name) || (notNull && !hasDefault) ? 'always' : notNull ? 'if present' : undefined,
  }));
}
