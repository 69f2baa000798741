import { type DatePattern, parseDatePattern } from './date-patterns.js';

/** One step in the making of a field: a mapping rule's transform, or a declared column type. */
export type Step =
  | { kind: 'string' | 'number' | 'int' | 'long' | 'double' | 'boolean' | 'binary' }
  | { kind: 'lowercase' | 'uppercase' | 'trim' }
  | { kind: 'json' | 'stringSet' | 'numberSet' }
  | { kind: 'decimal'; precision: number; scale: number }
  | { kind: 'date' | 'timestamp'; pattern?: DatePattern }
  /** `bare` says that the value is an unquoted number or boolean, which is not text in a JSON row. */
  | { kind: 'default'; value: string | null; bare: boolean };

const PLAIN: Record<string, Step> = {
  cast_string: { kind: 'string' },
  cast_int: { kind: 'int' },
  cast_long: { kind: 'long' },
  cast_double: { kind: 'double' },
  cast_boolean: { kind: 'boolean' },
  lowercase: { kind: 'lowercase' },
  uppercase: { kind: 'uppercase' },
  trim: { kind: 'trim' },
};
const KNOWN = `${Object.keys(PLAIN).join(', ')}, cast_decimal(10,2), to_date('yyyy-MM-dd'), to_timestamp('yyyy-MM-dd HH:mm:ss'), default('text') and rename`;

// A quoted argument runs to the quote before the closing bracket, so that it can hold quotes: 'yyyy-MM-dd'T'HH'.
const CALL = /\s*(\w+)\s*(?:\(\s*(?:'(.*?)'|"(.*?)"|([^()'"]*?))\s*\))?\s*(?:\||$)/gsy;

const JSON_SCALAR = /^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/;

function decimal(argument = ''): Step {
  const [precision = 0, scale = 0] =
    /^(\d+)(?:\s*,\s*(\d+))?$/
      .exec(argument)
      ?.slice(1)
      .map((n) => Number(n ?? 0)) ?? [];
  if (precision < 1 || precision > 38 || scale > precision) {
    throw new Error('cast_decimal takes a precision of 1 to 38 and a scale no larger, such as cast_decimal(10,2)');
  }
  return { kind: 'decimal', precision, scale };
}

function steps(name: string, quoted?: string, bare?: string): Step[] {
  const argument = quoted ?? (bare || undefined);
  const pattern = (): DatePattern | undefined => (argument === undefined ? undefined : parseDatePattern(argument));
  if (name === 'to_date' || name === 'cast_date') return [{ kind: 'date', pattern: pattern() }];
  if (name === 'to_timestamp' || name === 'cast_timestamp') return [{ kind: 'timestamp', pattern: pattern() }];
  if (name === 'cast_decimal') return [decimal(argument)];
  if (name === 'default') {
    if (argument === undefined) throw new Error("default takes a value, such as default('unknown') or default(0)");
    return [{ kind: 'default', value: bare === 'null' ? null : argument, bare: JSON_SCALAR.test(bare ?? '') }];
  }
  const plain = Object.hasOwn(PLAIN, name) ? PLAIN[name] : undefined;
  if (!plain && name !== 'rename') throw new Error(`unknown rule "${name}"; the rules are ${KNOWN}`);
  if (argument !== undefined) throw new Error(`${name} takes no argument`);
  return plain ? [plain] : [];
}

/** Reads `trim | cast_int`, or a list of such texts. Throws an Error that says what is wrong. */
export function parseTransform(transform: string | string[] | null | undefined): Step[] {
  return [transform ?? []].flat().flatMap((text) => {
    const calls = [...text.trim().matchAll(CALL)];
    if (calls.map(([whole]) => whole).join('') !== text.trim()) {
      throw new Error(`cannot read the rule "${text}"; join rules with "|". The rules are ${KNOWN}`);
    }
    return calls.flatMap(([, name = '', single, double, bare]) => steps(name.toLowerCase(), single ?? double, bare));
  });
}
