export function literal(text: string): string {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  return text.includes('\0') ? `(${quoted.replaceAll('\0', "' || chr(0) || '")})` : quoted;
}

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function matches(sql: string, pattern: string): string {
  return `regexp_full_match(${sql}, ${literal(pattern)})`;
}

/** Names a value within an expression, so that it is written and computed once. */
export function bind(name: string, sql: string, body: string): string {
  return `list_transform([${sql}], lambda ${name}: ${body})[1]`;
}

export function trimmed(sql: string): string {
  return `trim(${sql}, ${literal(' \t\r\n\u00a0')})`;
}

/** The options of a COPY that writes one text column as it is, a row to a line. */
export const AS_LINES = `FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\x01'`;

/** In the reason for a bad row, the text that the check found wrong. */
export const SUBJECT = 'problem[3]';
