import { MAX_ITEM_BYTES, NUMBER_LIMITS } from '../limits.js';
import { FieldQuery, type RowSource } from '../sql/field-query.js';
import { beyondDynamoDb, canonical, dynamoDbBytes } from '../sql/numbers.js';
import { literal, SUBJECT } from '../sql/text.js';
import { asText, isNumeric, shown, type Typed } from '../sql/typed.js';
import type { ItemField } from './plan.js';

interface Attribute {
  field: ItemField;
  value: Typed;
  /** Arguments of concat that give `,"name":{"S":"value"}`, or nothing. */
  pieces: string[];
  valueBytes: string;
}

function asAttribute(query: FieldQuery, field: ItemField): Attribute {
  const cast = query.field(field);
  let value = query.add({ type: 'VARCHAR', sql: asText(cast) }, [cast]);
  const wrapped = (open: string, text: string, close: string, valueBytes: string): Attribute => {
    const present = (piece: string): string => `CASE WHEN ${value.sql} IS NOT NULL THEN ${literal(piece)} END`;
    return {
      field,
      value,
      valueBytes,
      pieces: [present(`,${JSON.stringify(field.name)}:{${open}`), text, present(`${close}}`)],
    };
  };
  if (cast.type === 'BOOLEAN') return wrapped('"BOOL":', value.sql, '', `sign(strlen(${value.sql}))`);
  if (cast.type === 'BLOB') return wrapped('"B":"', value.sql, '"', `(strlen(rtrim(${value.sql}, '=')) * 3 >> 2)`);
  if (cast.type !== 'VARCHAR' && !isNumeric(cast.type)) return wrapped('"S":"', value.sql, '"', `strlen(${value.sql})`);
  if (cast.type === 'VARCHAR') return wrapped('"S":', `to_json(${value.sql})::VARCHAR`, '', `strlen(${value.sql})`);

  if (cast.type === 'DOUBLE') value = query.step(field, { kind: 'number' }, value, {});
  if (field.key) value = query.add({ type: 'NUMBER', sql: canonical(value.sql) }, [value]);
  const reason = `${shown(SUBJECT)} || ${literal(` does not fit: ${NUMBER_LIMITS}`)}`;
  query.checks.push({ when: beyondDynamoDb(value.sql), column: field.source, reason, subject: value.sql });
  return wrapped('"N":"', value.sql, '"', dynamoDbBytes(value.sql));
}

function checkKey(query: FieldQuery, { field, value, valueBytes }: Attribute): void {
  const { key, source: column } = field;
  if (!key) return;
  const subject = key.primary ? 'the key' : "an index's key";
  if (key.primary) query.checks.push({ when: `${value.sql} IS NULL`, column, reason: "'the key is missing'" });
  if (key.type === 'N') return;
  query.checks.push(
    { when: `${value.sql} = ''`, column, reason: literal(`${subject} is empty`) },
    {
      when: `${valueBytes} > ${key.maxBytes}`,
      column,
      reason: literal(`${subject} is longer than ${key.maxBytes} bytes`),
    },
  );
}

export const HASH_DIGITS = 16;

/**
 * Gives a `line` for each row. A good row's has, between tabs: a hash in hex run together with the row's place, the key
 * attributes, the size and the item. A bad row's starts with a tab. `hasOthers` says that the source brings finished
 * attributes in `_others`.
 */
export function itemQuery(
  source: RowSource,
  fields: ItemField[],
  { inSourceOrder = false, hasOthers = false },
): string {
  const query = new FieldQuery(source);
  const attributes = fields.map((field) => asAttribute(query, field));
  for (const attribute of attributes) checkKey(query, attribute);

  const values = attributes.map(({ value }) => value);
  const sizes = attributes.map(({ field, valueBytes }) => `${valueBytes} + ${Buffer.byteLength(field.name)}`);
  const bytes = query.add(
    { type: 'BIGINT', sql: sum([...sizes, ...(hasOthers ? ['_other_bytes::BIGINT'] : [])]) },
    values,
  );
  query.checks.push({
    when: `${bytes.sql} > ${MAX_ITEM_BYTES}`,
    reason: `'the item has ' || ${bytes.sql} || ' bytes, and DynamoDB takes at most 400 KB'`,
  });

  const keyCount = fields.filter(({ key }) => key?.primary).length;
  const keyPieces = attributes.slice(0, keyCount).flatMap(({ pieces }) => pieces);
  const otherPieces = [
    ...attributes.slice(keyCount).flatMap(({ pieces }) => pieces),
    ...(hasOthers ? ["',' || _others"] : []),
  ];
  // DynamoDB's partition hash is not published, so ours is salted: were they alike, this order would be the worst.
  const hash = inSourceOrder ? "printf('%08x00000000', _at)" : `md5('drayage' || _key)[1:${HASH_DIGITS}]`;
  const item = ["'{'", '_key[2:]', ...otherPieces, "'}'"];
  return `SELECT CASE WHEN _bad THEN ${query.badLine}
      ELSE concat(${hash}, _at, chr(9), _key, chr(9), ${bytes.sql}, chr(9), ${item.join(', ')}) END AS line
    FROM (SELECT *, ${query.isBad} AS _bad, concat(${keyPieces.join(', ')}) AS _key FROM (${query.sql}))`;
}

/** Adds in a balanced tree, since DuckDB limits the depth of an expression. NULL counts as 0. */
function sum(terms: string[]): string {
  if (terms.length === 1) return `coalesce(${terms[0]}, 0)`;
  return `(${sum(terms.slice(0, terms.length >> 1))} + ${sum(terms.slice(terms.length >> 1))})`;
}
