// Turns the SQL that users write into what the Data API takes.
import { DrayageError } from './errors.js';
import { keywordsOf, quoteLiteral, splitStatements, type Token } from './redshift-text.js';

export const MAX_BATCH_STATEMENTS = 40;
const MAX_STATEMENT_BYTES = 100_000;

type Value = string | number | boolean | null;
export type SqlParameters = Record<string, Value>;

export interface Batch {
  statements: string[];
  parameters?: { name: string; value: string }[] | undefined;
  autocommit?: boolean | undefined;
}

export interface Script extends Batch {
  /** The numbers, from 1, of the statements that may commit all work so far. */
  commits: number[];
}

function refuse(reason: string): never {
  throw new DrayageError('InvalidInput', reason);
}

function literalOf(value: Value): string {
  // The brackets keep a minus sign from joining one before it into a comment.
  if (typeof value === 'number') return `(${value})`;
  return typeof value === 'string' ? quoteLiteral(value) : String(value).toUpperCase();
}

/** Checks that parameters and their uses agree, and writes those that `inline` picks into the text. */
function bind(statements: Token[][], parameters: SqlParameters, inline: (value: Value) => boolean): string[] {
  const unused = new Set(Object.keys(parameters));
  const bound = statements.map((tokens) =>
    tokens.map(({ kind, text }) => {
      if (kind !== 'parameter') return text;
      const name = text.slice(1);
      if (!Object.hasOwn(parameters, name)) refuse(`it uses ${text}, which \`parameters\` lacks`);
      unused.delete(name);
      const value = parameters[name] ?? null;
      return inline(value) ? literalOf(value) : text;
    }),
  );
  for (const name of unused) refuse(`it never uses the parameter :${name}. Inside quotes, that is plain text`);
  return bound.map((texts) => texts.join(''));
}

function startsWith(tokens: Token[] | undefined, keyword: RegExp): boolean {
  return keyword.test(keywordsOf(tokens ?? []).join(' '));
}

/** A batch is a transaction already, so a script's own outermost BEGIN and COMMIT are dropped. */
function withoutOwnTransaction(statements: Token[][]): Token[][] {
  const wrapped = startsWith(statements[0], /^(BEGIN|START)\b/) && startsWith(statements.at(-1), /^(COMMIT|END)\b/);
  return wrapped ? statements.slice(1, -1) : statements;
}

export function prepareScript(input: {
  sql: string | string[];
  parameters?: SqlParameters | undefined;
  autocommit: boolean;
}): Script {
  const { parameters = {}, autocommit } = input;
  const written = [input.sql].flat().flatMap(splitStatements);
  const tokens = autocommit ? written : withoutOwnTransaction(written);
  if (tokens.length === 0) refuse('it holds no statement');
  if (tokens.length > MAX_BATCH_STATEMENTS) {
    refuse(`it holds ${tokens.length} statements, and the Data API takes ${MAX_BATCH_STATEMENTS} at most`);
  }
  const unsendable = (value: Value): boolean => value === null || value === '';
  const statements = bind(tokens, parameters, unsendable);
  const long = statements.findIndex((text) => new TextEncoder().encode(text).length > MAX_STATEMENT_BYTES);
  if (long >= 0) refuse(`statement ${long + 1} is longer than the 100 KB that the Data API takes`);
  const sent = Object.entries(parameters).filter(([, value]) => !unsendable(value));
  return {
    statements,
    parameters: sent.length > 0 ? sent.map(([name, value]) => ({ name, value: String(value) })) : undefined,
    autocommit,
    commits: tokens.flatMap((statement, index) =>
      autocommit || startsWith(statement, /^(TRUNCATE|COMMIT|END|CALL)\b/) ? [index + 1] : [],
    ),
  };
}

/** One query as UNLOAD takes it: with its values written in, and no outermost LIMIT. */
export function prepareQuery(query: string, parameters: SqlParameters = {}): string {
  const [tokens, ...more] = splitStatements(query);
  if (!tokens || more.length > 0 || !startsWith(tokens, /^(SELECT|WITH)\b/)) refuse('it must be one SELECT');
  const [text = ''] = bind([tokens], parameters, () => true);
  let depth = 0;
  const outermost = tokens.filter((token) => (depth += Number(token.text === '(') - Number(token.text === ')')) === 0);
  return keywordsOf(outermost).includes('LIMIT') ? `SELECT * FROM (${text}) AS limited` : text;
}
