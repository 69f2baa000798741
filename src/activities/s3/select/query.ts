import { parse, stringify } from 'lossless-json';
import { DrayageError } from '../../../operations/errors.js';
import { type Database, literal } from '../../../records/index.js';

// Quoted text is matched only so that it is passed over.
const FROM_PATH = /'[^']*'|"[^"]*"|(\bfrom\s+s3object)\[\*\]((?:\.\w+|\."[^"]*"|\[(?:\*|\d+|'[^']*')\])*)/gi;
/** S3 Select's types are wider than DuckDB's of the same names. */
const WIDER: Record<string, string> = { FLOAT: 'DOUBLE', INTEGER: 'BIGINT' };
const DECIMAL_SIZE = ['38', '18'];

/** The parts of DuckDB's syntax tree that are read or changed here. */
interface Node {
  class?: string;
  type?: string;
  alias?: string;
  column_names?: string[];
  type_name?: string;
  qualified_name?: { path: string[] };
  children?: Node[];
  literal?: { kind: string; text: string };
  select_list?: Node[];
  from_table?: Node;
  [other: string]: unknown;
}

export interface Query {
  /** In DuckDB's dialect, over the table `s3object`. */
  sql: string;
  /** Where the rows are in a JSON document. */
  rows: string | undefined;
  /** The names that it uses, other than its own aliases. */
  names: string[];
  /** Whether it is `SELECT * FROM s3object`, perhaps filtered, ordered or limited. */
  takesWholeRows: boolean;
}

export function badQuery(reason: string): DrayageError {
  return new DrayageError('InvalidQuery', `Cannot run \`select\`: ${reason}`);
}

function* nodesOf(value: unknown): Iterable<Node> {
  if (typeof value !== 'object' || value === null) return;
  yield value as Node;
  for (const child of Object.values(value)) yield* nodesOf(child);
}

function adapt(node: Node): void {
  const wider = WIDER[node.type_name ?? ''];
  if (wider) Object.assign(node, { type_name: wider, qualified_name: { path: [wider] } });
  if (node.type_name === 'DECIMAL' && node.children?.length === 0) {
    node.children = DECIMAL_SIZE.map((text) => ({
      class: 'CONSTANT',
      type: 'VALUE_CONSTANT',
      literal: { kind: 'INTEGER', text },
    }));
  }
  // S3 Select counts a list's elements from 0, and DuckDB from 1.
  const index = node.type === 'ARRAY_EXTRACT' ? node.children?.[1]?.literal : undefined;
  if (index?.kind === 'INTEGER' && !index.text.startsWith('-')) index.text = String(BigInt(index.text) + 1n);
}

function takesWholeRows({
  select_list: [first, second] = [],
  from_table: from,
  modifiers,
  cte_map: ctes,
}: Node): boolean {
  const isBareStar =
    first?.class === 'STAR' &&
    !second &&
    !first.columns &&
    Object.values(first).every((value) => !Array.isArray(value) || value.length === 0);
  return (
    isBareStar && from?.type === 'BASE_TABLE' && !/DISTINCT_MODIFIER|"key"/.test(stringify([modifiers, ctes]) ?? '')
  );
}

/** Reads one S3 Select query with DuckDB's own parser, and evens out where the two dialects differ. */
export async function translate(database: Database, select: string): Promise<Query> {
  let rows: string | undefined;
  const plain = select.replace(FROM_PATH, (text, from?: string, path = '') => {
    if (from && path) rows = `$${path.replace(/\.("[^"]*")/g, '[$1]')}`;
    return from ?? text;
  });
  const [serialized] = await database.all<{ tree: string }>(`SELECT json_serialize_sql(${literal(plain)}) AS tree`);
  const tree = parse(serialized?.tree ?? '{}') as {
    error_type?: string;
    error_message?: string;
    statements?: { node: Node }[];
  };
  if (tree.error_type === 'parser') throw badQuery(tree.error_message ?? '');
  const [statement, another] = tree.statements ?? [];
  if (!statement || another) throw badQuery('it must be one SELECT statement.');

  const nodes = [...nodesOf(statement.node)];
  const aliases = new Set(nodes.flatMap((node) => (node.alias ? [node.alias.toLowerCase()] : [])));
  const names = nodes.flatMap(({ column_names: [first = '', ...rest] = [] }) =>
    rest.length > 0 || aliases.has(first.toLowerCase()) ? rest : first || [],
  );
  nodes.forEach(adapt);
  statement.node.select_list?.forEach((node, index) => {
    if (node.class !== 'STAR' && node.class !== 'COLUMN_REF') node.alias ||= `_${index + 1}`;
  });
  const [rewritten] = await database.all<{ sql: string }>(
    `SELECT json_deserialize_sql(${literal(stringify(tree) ?? '')}) AS sql`,
  );
  return { sql: rewritten?.sql ?? '', rows, names, takesWholeRows: takesWholeRows(statement.node) };
}
