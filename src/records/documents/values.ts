import { excerpt, RowProblem } from '../problems.js';

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([+-]?\d+))?$/;
const PLAIN_DECIMAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;

/** A number as its decimal text, which is valid JSON. It never becomes a float. */
export class ExactNumber {
  constructor(readonly text: string) {}

  /** Takes any decimal spelling, such as `+.5` or `007`. */
  static parse(text: string): ExactNumber {
    if (PLAIN_DECIMAL.test(text)) return new ExactNumber(text);
    const [, sign, whole, fraction, exponent] = DECIMAL.exec(text) ?? [];
    if (whole === undefined) throw new RowProblem(`${excerpt(text)} is not a number`);
    const digits = (whole.replace(/^0+/, '') || '0') + (fraction ? `.${fraction}` : '');
    return new ExactNumber((sign === '-' ? sign : '') + digits + (exponent ? `e${exponent}` : ''));
  }

  /** The value is 0.digits times ten to the power `magnitude`. Equal numbers have equal parts. */
  parts(): { negative: boolean; digits: string; magnitude: number } {
    const [, sign, whole = '', fraction = '', exponent = 0] = DECIMAL.exec(this.text) ?? [];
    const significant = (whole + fraction).replace(/^0+/, '');
    let length = significant.length;
    while (significant[length - 1] === '0') length--;
    if (length === 0) return { negative: false, digits: '', magnitude: 0 };
    const magnitude = significant.length - fraction.length + Number(exponent);
    return { negative: sign === '-', digits: significant.slice(0, length), magnitude };
  }

  /** Written out, with no exponent and no spare zeros. */
  plain(): string {
    const { negative, digits, magnitude } = this.parts();
    if (Math.abs(magnitude) > 400) return this.text;
    const whole = magnitude > 0 ? digits.slice(0, magnitude).padEnd(magnitude, '0') : '0';
    const fraction = magnitude > 0 ? digits.slice(magnitude) : '0'.repeat(-magnitude) + digits;
    return (negative ? '-' : '') + whole + (fraction ? `.${fraction}` : '');
  }
}

export type SetMember = string | ExactNumber | Buffer;

export class ValueSet {
  constructor(
    readonly type: 'SS' | 'NS' | 'BS',
    readonly members: SetMember[],
  ) {}
}

/** Every format's values, with all of DynamoDB's types. Maps keep their order and take any name, `__proto__` too. */
export type Value = SetMember | boolean | null | ValueSet | Value[] | Row;
export type Row = Map<string, Value>;

export function binaryOf(base64: string): Buffer {
  const bytes = Buffer.from(base64, 'base64');
  if (bytes.toString('base64') !== base64) throw new RowProblem(`${excerpt(base64)} is not base64`);
  return bytes;
}

export function memberText(member: SetMember): string {
  return typeof member === 'string' ? member : member instanceof ExactNumber ? member.text : member.toString('base64');
}

export function typeName(value: Value): string {
  if (value === null) return 'null';
  if (typeof value !== 'object') return typeof value === 'string' ? 'a string' : 'a boolean';
  if (value instanceof ExactNumber) return 'a number';
  if (value instanceof ValueSet) return 'a set';
  return Array.isArray(value) ? 'a list' : value instanceof Map ? 'a map' : 'binary';
}

export function asRow(value: Value): Row {
  if (value instanceof Map) return value;
  throw new RowProblem(`the row is ${typeName(value)}, not an object`);
}

/** A field by its name or, failing that, by its path. */
export function fieldOf(row: Row, { source, path }: { source: string; path?: (string | number)[] }): Value | undefined {
  if (!path || row.has(source)) return row.get(source);
  return path.reduce<Value | undefined>((value, step) => {
    if (typeof step === 'number') return Array.isArray(value) ? value[step] : undefined;
    return value instanceof Map ? value.get(step) : undefined;
  }, row);
}
