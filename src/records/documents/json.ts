import { MAX_JSON_DEPTH } from '../limits.js';
import { excerpt, RowProblem } from '../problems.js';
import { binaryOf, ExactNumber, memberText, type Row, type Value, ValueSet } from './values.js';

/** Plain JSON has no sets or binary, so exports write them as `{"$dynamodb_SS":[...]}`, after DynamoDB's Ion. */
export const TAG = '$dynamodb_';

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
// oxlint-disable-next-line no-control-regex -- JSON has no raw control characters in its strings.
const ORDINARY_CHARACTERS = /[^"\\\0-\x1f]*/y;
/** Past this length, a string is quicker to cross with a regex than with a loop. */
const SHORT_STRING = 32;
const WORDS: [string, Value][] = [
  ['true', true],
  ['false', false],
  ['null', null],
];

function untagged(map: Row): Value {
  const [name = '', value] = map.entries().next().value ?? [];
  if (!name.startsWith(TAG)) return map;
  const type = name.slice(TAG.length);
  if (type === 'B' && typeof value === 'string') return binaryOf(value);
  if (!Array.isArray(value)) return map;
  if (type === 'M' && typeof value[0] === 'string' && value.length === 2)
    return new Map([[value[0], value[1] ?? null]]);
  if (type === 'NS' && value.every((member) => member instanceof ExactNumber)) return new ValueSet(type, value);
  if (!value.every((member) => typeof member === 'string')) return map;
  return type === 'SS' ? new ValueSet(type, value) : type === 'BS' ? new ValueSet(type, value.map(binaryOf)) : map;
}

/** JSON.parse rounds numbers and drops a repeated name; this does neither. */
class Parser {
  private at = 0;

  constructor(
    private readonly text: string,
    private readonly tags: boolean,
  ) {}

  whole(): Value {
    const value = this.value(0);
    if (this.peek() !== undefined) this.fail();
    return value;
  }

  private fail(): never {
    const rest = this.text.slice(this.at, this.at + 20);
    throw new RowProblem(rest ? `the JSON is not valid at ${excerpt(rest)}` : 'the JSON is cut short');
  }

  private peek(): string | undefined {
    let code = this.text.charCodeAt(this.at);
    while (code === 32 || code === 10 || code === 13 || code === 9) code = this.text.charCodeAt(++this.at);
    return this.text[this.at];
  }

  private take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  private value(depth: number): Value {
    if (depth > MAX_JSON_DEPTH) throw new RowProblem(`the JSON is nested more than ${MAX_JSON_DEPTH} levels deep`);
    if (this.take('"')) return this.string();
    if (this.take('{')) return this.map(depth);
    if (this.take('[')) return this.list(depth);
    const start = (NUMBER.lastIndex = this.at);
    if (NUMBER.test(this.text)) return new ExactNumber(this.text.slice(start, (this.at = NUMBER.lastIndex)));
    const [word, value] = WORDS.find(([candidate]) => this.text.startsWith(candidate, start)) ?? this.fail();
    this.at += word.length;
    return value;
  }

  private string(): string {
    const start = this.at;
    let escaped = false;
    for (let code; (code = this.text.charCodeAt(this.at)) !== 34; this.at++) {
      if (!(code >= 32)) this.fail();
      if (code === 92) {
        escaped = true;
        this.at++;
      } else if (this.at - start > SHORT_STRING) {
        ORDINARY_CHARACTERS.lastIndex = this.at;
        ORDINARY_CHARACTERS.test(this.text);
        this.at = ORDINARY_CHARACTERS.lastIndex - 1;
      }
    }
    const inner = this.text.slice(start, this.at++);
    if (!escaped) return inner;
    try {
      const text: string = JSON.parse(`"${inner}"`);
      if (!/\p{Surrogate}/u.test(text)) return text;
    } catch {
      // Reported below, as half a character is.
    }
    throw new RowProblem(`the JSON string ${excerpt(inner)} has a broken escape`);
  }

  private list(depth: number): Value[] {
    const list: Value[] = [];
    if (this.take(']')) return list;
    do list.push(this.value(depth + 1));
    while (this.take(','));
    return this.take(']') ? list : this.fail();
  }

  private map(depth: number): Value {
    const map: Row = new Map();
    if (this.take('}')) return map;
    do {
      const name = this.take('"') ? this.string() : this.fail();
      if (map.has(name)) throw new RowProblem(`two fields are named ${excerpt(name)}`);
      map.set(name, this.take(':') ? this.value(depth + 1) : this.fail());
    } while (this.take(','));
    if (!this.take('}')) this.fail();
    return this.tags && map.size === 1 ? untagged(map) : map;
  }
}

export function parseJson(text: string, { tags = true } = {}): Value {
  return new Parser(text, tags).whole();
}

// oxlint-disable-next-line no-control-regex -- These are what JSON escapes.
const NEEDS_ESCAPE = /["\\\0-\x1f\ud800-\udfff]/;

/** Most strings need no escape, and looking for one takes half the time that JSON.stringify does. */
export function quoted(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`;
}

/** Without `tags`, a set is a list and binary is base64 text. With them, `parseJson` gives back an equal value. */
export function toJson(value: Value, tags: boolean): string {
  if (typeof value === 'string') return quoted(value);
  if (value === null || typeof value !== 'object') return String(value);
  if (value instanceof ExactNumber) return value.text;
  const tagged = (type: string, json: string): string => (tags ? `{"${TAG}${type}":${json}}` : json);
  if (value instanceof ValueSet) return tagged(value.type, toJson(value.members, false));
  if (Array.isArray(value)) return `[${value.map((element) => toJson(element, tags)).join(',')}]`;
  if (!(value instanceof Map)) return tagged('B', `"${memberText(value)}"`);
  let fields = '';
  for (const [name, field] of value) {
    // A map that would itself look like a tag is written as its one name and value.
    if (tags && value.size === 1 && name.startsWith(TAG)) return tagged('M', toJson([name, field], true));
    fields += `${fields && ','}${quoted(name)}:${toJson(field, tags)}`;
  }
  return `{${fields}}`;
}

/** A value as a cast sees it. */
export function textOfValue(value: Exclude<Value, null>): string {
  return typeof value === 'string' ? value : value instanceof Buffer ? memberText(value) : toJson(value, false);
}
