// Attributes as people type them in the DynamoDB console.
import { isSafeNumber, parse } from 'lossless-json';
import type { DrayageError } from '../../operations/errors.js';
import { isValues, type Values } from '../json.js';
import { invalidPipeline } from '../problems.js';

export type Item = Record<string, unknown>;

const isBlank = (value: unknown): boolean => value == null || (typeof value === 'string' && value.trim() === '');

/** Ids are compared as text, whether a key is a String or a Number. */
export function idOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
}

export function splitIds(value: unknown): string[] {
  const listed = Array.isArray(value) || value instanceof Set ? [...(value as unknown[])] : undefined;
  const parts =
    listed ??
    idOf(value)
      .replace(/^\[([^]*)\]$/, '$1')
      .split(/[,;，、\n]/);
  return [...new Set(parts.map((part) => idOf(part).replace(/^(["'])(.*)\1$/, '$2')).filter(Boolean))];
}

/** JSON, with the line breaks and tabs that pasted SQL has inside its strings. Long numbers keep their digits, as text. */
function parseJson(text: string): unknown {
  const escaped = text.replace(/"(?:[^"\\]|\\[^])*"/g, (literal) => {
    return literal.replace(/[\n\r\t]/g, (character) => JSON.stringify(character).slice(1, -1));
  });
  return parse(escaped.trim(), null, (digits) => (isSafeNumber(digits) ? Number(digits) : digits));
}

/** An item, and where it is. Its readers throw errors that name the table, the key and the attribute. */
export class Row {
  constructor(
    readonly item: Item,
    readonly origin: string,
  ) {}

  problem(attribute: string, message: string): DrayageError {
    return invalidPipeline(`${this.origin}: ${attribute}: ${message}`);
  }

  has(attribute: string): boolean {
    return !isBlank(this.item[attribute]);
  }

  text(attribute: string): string {
    return idOf(this.item[attribute]);
  }

  /** `whenAbsent` stands in for a missing `status`; without it, that is an error. */
  isEnabled(whenAbsent?: boolean): boolean {
    const { status } = this.item;
    if (!this.has('status') && whenAbsent !== undefined) return whenAbsent;
    const text = typeof status === 'boolean' ? String(status) : this.text('status').toLowerCase();
    if (/^(true|false|-?\d+(\.0+)?)$/.test(text)) return text === 'true' || Number(text) === 1;
    throw this.problem('status', `it is ${JSON.stringify(status) ?? 'missing'}. Write 1 to enable, or 0 to disable.`);
  }

  /** JSON text, or a native Map or List. */
  json(attribute: string): unknown {
    const value = this.item[attribute];
    if (isBlank(value)) return undefined;
    if (typeof value !== 'string')
      return JSON.parse(JSON.stringify(value, (_, inner: unknown) => (inner instanceof Set ? [...inner] : inner)));
    try {
      return parseJson(value) ?? undefined;
    } catch (error) {
      const hint = /[“”]|^\s*\[?\s*\{\s*'/.test(value) ? ' JSON needs straight double quotes.' : '';
      throw this.problem(attribute, `it is not JSON: ${(error as Error).message}.${hint}`);
    }
  }

  values(attribute: string): Values {
    const value = this.json(attribute) ?? {};
    if (isValues(value)) return value;
    if (Array.isArray(value) && value.length === 0) return {};
    throw this.problem(attribute, 'expected a JSON object, as in {"name": "value"}');
  }
}
