// Redshift's lexical rules: the one place that reads SQL text, and the one place that quotes it.
import { DrayageError } from './errors.js';

export interface Token {
  kind: 'blank' | 'string' | 'name' | 'word' | 'number' | 'parameter' | 'symbol';
  text: string;
}

const WORD = String.raw`[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*`;
const PATTERNS: [Token['kind'], RegExp][] = [
  ['blank', /\s+|--[^\r\n]*/y],
  ['string', /'(?:[^'\\]+(?![^'\\])|\\[^]|'')*'(?!')/y],
  ['string', new RegExp(String.raw`(\$(?:${WORD})?\$)[^]*?\1`, 'y')],
  ['name', /"(?:[^"]+(?![^"])|"")*"(?!")/y],
  ['word', new RegExp(String.raw`${WORD}[\w$]*`, 'y')],
  ['number', /\d+(\.\d+)?/y],
  ['parameter', /:\w+/y],
  ['symbol', new RegExp(String.raw`::|(?!\$(?:${WORD})?\$)[^'"]`, 'y')],
];

/** Block comments nest, which no regular expression can follow. */
function blockCommentAt(sql: string, start: number): Token | undefined {
  let depth = 0;
  for (const { 0: mark, index } of sql.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '/*' ? 1 : -1;
    if (depth === 0) return { kind: 'blank', text: sql.slice(start, start + index + 2) };
  }
  return undefined;
}

function tokenAt(sql: string, start: number): Token | undefined {
  if (sql.startsWith('/*', start)) return blockCommentAt(sql, start);
  for (const [kind, pattern] of PATTERNS) {
    pattern.lastIndex = start;
    const [text] = pattern.exec(sql) ?? [];
    if (text) return { kind, text };
  }
  return undefined;
}

/** The tokens, joined, are the text again. Comments are `blank`. */
export function tokenize(sql: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < sql.length;) {
    const token = tokenAt(sql, at);
    if (!token) {
      const line = sql.slice(0, at).split('\n').length;
      const hint = sql[at] === "'" ? ' Inside a string, a backslash escapes the next character.' : '';
      throw new DrayageError('InvalidInput', `the quote or comment that opens on line ${line} never closes.${hint}`);
    }
    tokens.push(token);
    at += token.text.length;
  }
  return tokens;
}

/** The bare words, in capitals. */
export function keywordsOf(tokens: Token[]): string[] {
  return tokens.filter(({ kind }) => kind === 'word').map(({ text }) => text.toUpperCase());
}

/** The statements of a text, without their semicolons or the blanks and comments around them. */
export function splitStatements(sql: string): Token[][] {
  const statements: Token[][] = [[]];
  for (const token of tokenize(sql)) {
    if (token.text === ';') statements.push([]);
    else statements.at(-1)?.push(token);
  }
  const counts = ({ kind }: Token): boolean => kind !== 'blank';
  return statements
    .filter((tokens) => tokens.some(counts))
    .map((tokens) => tokens.slice(tokens.findIndex(counts), tokens.findLastIndex(counts) + 1));
}

export function quoteLiteral(text: string): string {
  return `'${text.replace(/['\\]/g, '$&$&')}'`;
}

const MAX_NAME_BYTES = 127;

/** Redshift would cut a longer name short, and two names could become one. */
export function quoteName(name: string): string {
  if (name === '' || name.includes('\0') || new TextEncoder().encode(name).length > MAX_NAME_BYTES) {
    throw new DrayageError('InvalidInput', `${JSON.stringify(name)} is no Redshift name, which has 1 to 127 bytes.`);
  }
  return `"${name.replaceAll('"', '""')}"`;
}

export function quoteNames(names: string[], qualifier = ''): string {
  return names.map((name) => qualifier + quoteName(name)).join(', ');
}

/** A name as Redshift stores it: even quoted ASCII letters become small. */
export function foldName(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

export interface TableName {
  schema?: string | undefined;
  table: string;
}

/** With no `schema`, the part of `table` before a dot is the schema. */
export function splitTableName({ schema, table }: TableName): TableName {
  const dot = schema === undefined ? table.indexOf('.') : -1;
  return dot < 0 ? { schema, table } : { schema: table.slice(0, dot), table: table.slice(dot + 1) };
}

export function quoteTable(name: TableName): string {
  const { schema, table } = splitTableName(name);
  return (schema === undefined ? '' : `${quoteName(schema)}.`) + quoteName(table);
}

export function describeTableName({ schema, table }: TableName): string {
  return schema === undefined ? table : `${schema}.${table}`;
}
