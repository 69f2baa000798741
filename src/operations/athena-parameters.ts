import { DrayageError } from './errors.js';

type Value = string | number | boolean | null;

const LONGEST_PARAMETER = 1024;
// Quoted text and comments come first, so that what looks like a parameter in them stays text.
const TOKEN = /'[^']*'|"[^"]*"|`[^`]*`|--.*|\/\*[^]*?(?:\*\/|$)|(?<![\w:`]):([A-Za-z_]\w*)|\?/g;

function refuse(reason: string): never {
  throw new DrayageError('InvalidInput', reason);
}

/** Athena reads a parameter as an expression, so text must be quoted to stay text. */
function literalOf(value: Value): string {
  const literal = typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value).toUpperCase();
  return literal.length <= LONGEST_PARAMETER
    ? literal
    : refuse('a value is over the 1,024 characters that Athena takes');
}

/** The query with a `?` for each parameter, and their values in order. */
export function bindAthenaParameters(
  sql: string,
  parameters: Value[] | Record<string, Value> = [],
): { sql: string; values: string[] } {
  if (Array.isArray(parameters)) {
    const marks = [...sql.matchAll(TOKEN)].filter(([token]) => token === '?').length;
    // A statement that is being prepared keeps its marks for later.
    if (marks !== parameters.length && !/^\s*PREPARE\b|^\s*EXECUTE\b/i.test(sql)) {
      refuse(`the SQL has ${marks} \`?\` outside quotes, and ${parameters.length} values are given`);
    }
    return { sql, values: parameters.map(literalOf) };
  }
  const used: string[] = [];
  const marked = sql.replace(TOKEN, (token, name?: string) => {
    if (token === '?') refuse('the SQL uses `?`, so give a list');
    if (name === undefined) return token;
    if (!Object.hasOwn(parameters, name)) refuse(`the SQL uses ${token}, which has no value`);
    used.push(name);
    return '?';
  });
  const unused = Object.keys(parameters).find((name) => !used.includes(name));
  if (unused !== undefined) refuse(`the SQL never uses :${unused}. Inside quotes, that is plain text`);
  return { sql: marked, values: used.map((name) => literalOf(parameters[name] ?? null)) };
}
