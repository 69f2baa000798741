import { join } from 'node:path';
import { isSafeNumber } from 'lossless-json';
import type { Text } from '../../../records/content.js';
import { hasRecordPerLine, splitDocuments, splitLines } from '../../../records/documents/json-records.js';
import { parseJson, toJson } from '../../../records/documents/json.js';
import { ExactNumber, type Value } from '../../../records/documents/values.js';
import { identifier, literal } from '../../../records/index.js';
import { RowProblem, unreadable } from '../../../records/problems.js';
import { StagedFile } from '../../../records/staging/staged-file.js';
import type { Query } from './query.js';

const MAX_FIELDS = 1000;
const DECIMAL_DIGITS = 38;

/** The column that holds each record as it was written. */
export const WHOLE_RECORD = '$record';

/** What a field holds, over all records. DuckDB's own guess samples the file, and rounds long numbers. */
class FieldType {
  readonly fields = new Map<string, FieldType>();
  private readonly kinds = new Set<string>();
  private element: FieldType | undefined;
  private digits = { whole: 0, fraction: 0, fitDouble: true };

  /** Returns the value with its long numbers as text, in which form DuckDB reads them exactly. */
  note(value: Value): Value {
    if (value === null) return value;
    this.kinds.add(value.constructor.name);
    if (value instanceof ExactNumber) return this.noteNumber(value);
    if (Array.isArray(value)) return value.map((element) => (this.element ??= new FieldType()).note(element));
    if (!(value instanceof Map)) return value;
    for (const [name, field] of value) {
      if (!this.fields.has(name) && this.fields.size <= MAX_FIELDS) this.fields.set(name, new FieldType());
      value.set(name, this.fields.get(name)?.note(field) ?? field);
    }
    return value;
  }

  /** A field that no one type holds is text. */
  sql(): string {
    const [kind, other] = this.kinds;
    if (other) return 'VARCHAR';
    if (kind === Boolean.name) return 'BOOLEAN';
    if (kind === Array.name) return `${this.element?.sql() ?? 'VARCHAR'}[]`;
    if (kind === ExactNumber.name) return this.numberSql();
    return this.isStruct()
      ? `STRUCT(${[...this.fields].map(([name, type]) => `${identifier(name)} ${type.sql()}`).join(', ')})`
      : 'VARCHAR';
  }

  /** DuckDB's names ignore case, and cannot be empty. */
  isStruct(): boolean {
    const names = new Set([...this.fields.keys()].map((name) => name.toLowerCase()));
    return names.size > 0 && names.size <= MAX_FIELDS && names.size === this.fields.size && !names.has('');
  }

  private noteNumber(number: ExactNumber): Value {
    const [, whole = '', fraction = '', exponent] = /(\d+)(?:\.(\d+))?(e)?/i.exec(number.text) ?? [];
    const fitsDouble = isSafeNumber(number.text);
    this.digits = {
      whole: Math.max(this.digits.whole, exponent ? Infinity : whole.length),
      fraction: Math.max(this.digits.fraction, fraction.length),
      fitDouble: this.digits.fitDouble && fitsDouble,
    };
    return fitsDouble ? number : number.text;
  }

  private numberSql(): string {
    const { whole, fraction, fitDouble } = this.digits;
    if (fraction === 0 && whole <= DECIMAL_DIGITS) return whole <= 18 ? 'BIGINT' : 'HUGEINT';
    if (fitDouble) return 'DOUBLE';
    return whole + fraction <= DECIMAL_DIGITS ? `DECIMAL(${DECIMAL_DIGITS}, ${fraction})` : 'VARCHAR';
  }
}

/** Checks and copies a JSON file's records, and returns the SQL that reads them, a column for each field. */
export async function jsonTable(
  text: Text,
  query: Query,
  keepWhole: boolean,
  folder: string,
): Promise<string | undefined> {
  const file = new StagedFile(join(folder, 'rows.json'), '\x01');
  const type = new FieldType();
  const onRecord = (bytes: Buffer, line: number): void => {
    try {
      const record = parseJson(bytes.toString(), { tags: false });
      if (!(record instanceof Map)) throw new RowProblem('the record is not an object');
      const whole = keepWhole ? toJson(record, false) : '';
      file.addText(line, `${whole}\x01${toJson(type.note(record), false)}`);
    } catch (error) {
      throw error instanceof RowProblem ? unreadable(text.url, `${error.message}.`, line) : error;
    }
  };
  await (query.rows === undefined && hasRecordPerLine(text, true)
    ? splitLines(text, onRecord)
    : splitDocuments(text, query.rows, onRecord));
  file.flush();
  if (file.rows === 0) return undefined;
  if (!type.isStruct()) {
    throw unreadable(
      text.url,
      `its records must have 1 to ${MAX_FIELDS} fields, with names that differ by more than case.`,
    );
  }
  const structure = literal(JSON.stringify(type.sql()));
  const whole = keepWhole ? `, whole AS ${identifier(WHOLE_RECORD)}` : '';
  return `SELECT unnest(json_transform(fields, ${structure}))${whole} FROM ${file.scan(['whole', 'fields'], 'none')}`;
}
