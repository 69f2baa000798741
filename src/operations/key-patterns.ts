import { RE2JS } from 're2js';
import { DrayageError } from './errors.js';

// Keys are not paths: `..`, `//`, `+(` and `|` are ordinary text in them, which the glob libraries do not allow.
const GLOB_TOKEN = /\\.|(?<=^|\/)\*\*\/|\*+|\[[!^]?[^\]]+\]|\{[^{}]*,[^{}]*\}|./gsu;

export interface KeyPattern {
  /** What every matching key starts with, so that only those need listing. */
  prefix: string;
  matches(key: string): boolean;
}

function globToRegex(glob: string): string {
  return glob.replace(GLOB_TOKEN, (token) => {
    if (token === '**/') return '(?:.*/)?';
    if (token.startsWith('*')) return token === '*' ? '[^/]*' : '.*';
    if (token === '?') return '[^/]';
    if (token.length === 1) return RE2JS.quote(token);
    const inside = token.slice(1, -1);
    if (token.startsWith('[')) return `[${inside.replace(/[\\[]|(?<=^[!^])-/g, '\\$&').replace(/^[!^]/, '^/')}]`;
    if (token.startsWith('{')) return `(?:${inside.split(',').map(globToRegex).join('|')})`;
    return RE2JS.quote(token.replace(/^\\/, ''));
  });
}

/** The pattern must match the whole key. RE2 takes linear time, whatever the pattern. */
export function regexPattern(regex: string, given = regex): KeyPattern {
  try {
    const compiled = RE2JS.compile(regex.replace(/^\^/, ''), RE2JS.DOTALL);
    return { prefix: String(compiled.re2().prefix), matches: (key) => compiled.testExact(key) };
  } catch (error) {
    const hint = given === regex ? ' Lookaround and backreferences are not supported.' : '';
    throw new DrayageError('InvalidInput', `"${given}" is not a valid pattern (${(error as Error).message}).${hint}`);
  }
}

/** `*` and `?` stay in one folder, `**` crosses folders; `[a-z]`, `{a,b}` and `\` work as in a shell. */
export function globPattern(glob: string): KeyPattern {
  return regexPattern(globToRegex(glob), glob);
}
