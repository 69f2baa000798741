import { bind } from './text.js';
import { isoText } from './times.js';

/**
 * An SQL expression and its type: a DuckDB type's name, or `NUMBER` for a number held as exact text.
 * `JSON` is held as VARCHAR too, since each cast to JSON would parse it again.
 */
export interface Typed {
  sql: string;
  type: string;
}

/** A field that the source does not have. */
export const ABSENT: Typed = { type: 'VARCHAR', sql: 'NULL::VARCHAR' };

export function isNumeric(type: string): boolean {
  return /^(NUMBER|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]+\))$/.test(type);
}

export function isNested(type: string): boolean {
  return /^(STRUCT|MAP|VARIANT)|\]$/.test(type);
}

function unquoted(json: string): string {
  return `CASE WHEN contains(${json}, '\\') THEN json_extract_string(${json}, '$') ELSE ${json}[2:-2] END`;
}

/** The value as text, as casts, CSV files and DynamoDB take it. Binary is base64. */
export function asText({ sql, type }: Typed): string {
  if (type === 'VARCHAR' || type === 'NUMBER') return sql;
  if (type === 'JSON')
    return `CASE WHEN starts_with(${sql}, '"') THEN ${unquoted(sql)} ELSE nullif(${sql}, 'null') END`;
  if (type === 'BLOB') return `to_base64(${sql})`;
  if (isNested(type)) return `to_json(${sql})::VARCHAR`;
  if (type === 'TIMESTAMP_NS') return `regexp_replace(strftime(${sql}, '%Y-%m-%dT%H:%M:%S.%nZ'), '(000){1,2}Z', 'Z')`;
  if (type.startsWith('TIMESTAMP')) return isoText(`${sql}::TIMESTAMP`);
  // DuckDB writes a decimal that has no whole digits as .5, which is not JSON.
  if (/^DECIMAL\((\d+), ?\1\)$/.test(type)) return `replace(${sql}::VARCHAR, '.', '0.')`;
  return `${sql}::VARCHAR`;
}

/** The value as JSON text, with every digit. NULL stays NULL. */
export function asJson(value: Typed): string {
  const { sql, type } = value;
  if (type === 'JSON') return sql;
  const quoted = `to_json(${asText(value)})::VARCHAR`;
  if (type === 'DOUBLE' || type === 'FLOAT')
    return `CASE WHEN isfinite(${sql}) THEN ${sql}::VARCHAR ELSE ${quoted} END`;
  return isNumeric(type) || isNested(type) || type === 'BOOLEAN' ? asText(value) : quoted;
}

/** The start of a value, quoted, for a message. */
export function shown(text: string): string {
  return bind('s', text, `to_json(CASE WHEN length(s) > 60 THEN left(s, 60) || '...' ELSE s END)::VARCHAR`);
}
