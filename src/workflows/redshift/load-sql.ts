// The statements of a load. They run as one batch, and so as one transaction.
import { quoteName, quoteNames, quoteTable } from '../../operations/redshift-text.js';
import { findColumns, type LoadInput, newTableOf, type TableColumn } from './table.js';

/** The field of a staged upsert that says which of two rows came later. */
export const ORDER_COLUMN = 'drayage_row_order';
const INCOMING = 'drayage_incoming';
const TWINS = 'drayage_twins';

export interface Step {
  sql: string;
  /** The count that its result gives. */
  counts?: 'copied' | 'duplicates' | 'deleted' | 'restored' | 'updated' | 'inserted';
  /** It fails, and so undoes the load, if this is the case. */
  refuses?: 'no rows' | 'null keys' | 'repeated keys';
}

export interface Copy {
  /** From FROM on. */
  from: string;
  columns: string[];
  /** Whether the rows were checked by a worker, and carry `ORDER_COLUMN` in an upsert. */
  staged: boolean;
}

export function createTableStep(input: LoadInput, columns: TableColumn[]): Step {
  const { primaryKey = input.upsertKeys, sortKey, distKey } = newTableOf(input);
  const clause = (keyword: string, names: string[] | undefined): string[] =>
    names ? [`${keyword} (${quoteNames(findColumns(names, columns, keyword).map(({ name }) => name))})`] : [];
  const body = [...columns.map(({ name, type }) => `${quoteName(name)} ${type}`), ...clause('PRIMARY KEY', primaryKey)];
  const layout = [...clause('DISTKEY', distKey ? [distKey] : undefined), ...clause('SORTKEY', sortKey)];
  return { sql: [`CREATE TABLE ${quoteTable(input)} (${body.join(', ')})`, ...layout].join(' ') };
}

export function addColumnStep(input: LoadInput, { name, type }: TableColumn): Step {
  return { sql: `ALTER TABLE ${quoteTable(input)} ADD COLUMN ${quoteName(name)} ${type}` };
}

/** SQL outside a procedure cannot raise an error of its own, but it can divide by zero. */
function guard(refuses: Step['refuses'], count: string, from: string): Step {
  return { sql: `SELECT 1 / ${count} FROM ${from}`, refuses };
}

function copySteps(table: string, columns: string[] | undefined, from: string): Step[] {
  return [
    { sql: `COPY ${table}${columns ? ` (${quoteNames(columns)})` : ''} ${from}` },
    { sql: 'SELECT pg_last_copy_count()', counts: 'copied' },
  ];
}

/** Leaves one incoming row for each key. Rows that Redshift read itself have no order, so it cannot pick the last. */
function oneIncomingPerKey(keys: string[], staged: boolean): Step[] {
  if (staged) {
    const ranked = `SELECT ${ORDER_COLUMN}, ROW_NUMBER() OVER (PARTITION BY ${quoteNames(keys)} ORDER BY ${ORDER_COLUMN} DESC) AS age`;
    const earlier = `SELECT ${ORDER_COLUMN} FROM (${ranked} FROM ${INCOMING}) AS ranked WHERE age > 1`;
    return [{ sql: `DELETE FROM ${INCOMING} WHERE ${ORDER_COLUMN} IN (${earlier})`, counts: 'duplicates' }];
  }
  const none = '(CASE WHEN COUNT(*) = 0 THEN 1 ELSE 0 END)';
  const repeated = `(SELECT 1 AS one FROM ${INCOMING} GROUP BY ${quoteNames(keys)} HAVING COUNT(*) > 1) AS repeated`;
  return [
    guard('null keys', none, `${INCOMING} WHERE ${keys.map((key) => `${quoteName(key)} IS NULL`).join(' OR ')}`),
    guard('repeated keys', none, repeated),
  ];
}

function upsertSteps(table: string, all: TableColumn[], keys: string[], { from, columns, staged }: Copy): Step[] {
  const sameKey = (left: string, right: string): string =>
    keys.map((key) => `${left}.${quoteName(key)} = ${right}.${quoteName(key)}`).join(' AND ');
  const kept = quoteNames(all.filter(({ identity }) => !identity).map(({ name }) => name));
  const values = columns.filter((name) => !keys.includes(name));
  const assignments = (values.length > 0 ? values : keys).map(
    (name) => `${quoteName(name)} = ${INCOMING}.${quoteName(name)}`,
  );
  const order = staged ? `, 0::BIGINT AS ${ORDER_COLUMN}` : '';
  const byKey = `PARTITION BY ${quoteNames(keys)}`;
  return [
    {
      sql: `CREATE TEMP TABLE ${INCOMING} AS SELECT ${quoteNames(columns)}${order} FROM ${table} LIMIT 0`,
    },
    ...copySteps(INCOMING, undefined, from),
    ...oneIncomingPerKey(keys, staged),
    // Redshift does not enforce keys, so the table may hold an incoming key twice. One of those rows stays.
    {
      sql: `CREATE TEMP TABLE ${TWINS} AS SELECT ${kept} FROM (
        SELECT ${kept}, ROW_NUMBER() OVER (${byKey}) AS ${ORDER_COLUMN} FROM ${table} AS t
        WHERE EXISTS (SELECT 1 FROM ${INCOMING} AS s WHERE ${sameKey('s', 't')})) AS ranked WHERE ${ORDER_COLUMN} = 2`,
    },
    { sql: `DELETE FROM ${table} USING ${TWINS} WHERE ${sameKey(table, TWINS)}`, counts: 'deleted' },
    { sql: `INSERT INTO ${table} (${kept}) SELECT ${kept} FROM ${TWINS}`, counts: 'restored' },
    {
      sql: `UPDATE ${table} SET ${assignments.join(', ')} FROM ${INCOMING} WHERE ${sameKey(table, INCOMING)}`,
      counts: 'updated',
    },
    {
      sql: `INSERT INTO ${table} (${quoteNames(columns)}) SELECT ${quoteNames(columns)} FROM ${INCOMING}
        WHERE NOT EXISTS (SELECT 1 FROM ${table} AS t WHERE ${sameKey('t', INCOMING)})`,
      counts: 'inserted',
    },
    { sql: `DROP TABLE ${INCOMING}, ${TWINS}` },
  ];
}

/** With no `copy`, the source has no rows. */
export function rowSteps(input: LoadInput, columns: TableColumn[], keys: string[], copy: Copy | undefined): Step[] {
  const table = quoteTable(input);
  if (input.mode === 'upsert') return copy ? upsertSteps(table, columns, keys, copy) : [];
  // Not every format takes a list of columns, so none is sent that nobody asked for.
  const listed = copy?.staged || input.columnList;
  const copying = copy ? copySteps(table, listed ? copy.columns : undefined, copy.from) : [];
  if (input.mode === 'append') return copying;
  // TRUNCATE would commit, and a failed COPY would then leave the table empty.
  const emptying: Step = { sql: `DELETE FROM ${table}`, counts: 'deleted' };
  return [emptying, ...copying, ...(input.allowEmpty ? [] : [guard('no rows', 'COUNT(*)', table)])];
}

/** Under snapshot isolation, two upserts at once would each insert a new key. The lock makes the second see the first. */
export function lockStep(input: LoadInput): Step {
  return { sql: `LOCK ${quoteTable(input)}` };
}
