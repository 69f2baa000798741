import { isUtf8 } from 'node:buffer';
import type { ReaderOptions } from '../../operations/records.js';
import type { Step } from '../../operations/transforms.js';
import { distinct, WireEncoder } from '../documents/dynamodb-json.js';
import { parseJson, textOfValue } from '../documents/json.js';
import { ExactNumber, fieldOf, type Row, typeName, type Value, ValueSet } from '../documents/values.js';
import type { Field } from '../fields.js';
import { excerpt, inColumn, RowProblem } from '../problems.js';
import type { RowSource } from '../sql/field-query.js';
import { ownCell, type StagedFile } from '../staging/staged-file.js';
import { casts, type ItemField, type ItemPlan, KEY_TYPE_NAMES } from './plan.js';

function setOf(value: Value, numbers: boolean, options: ReaderOptions): Value {
  const refusal = (): RowProblem =>
    new RowProblem(
      `${excerpt(textOfValue(value ?? ''))} is not a set: write ${numbers ? '[1,2] or 1,2' : '["a","b"] or a,b'}`,
    );
  let members: Value = value instanceof ValueSet ? value.members : value;
  if (typeof value === 'string' && value.trimStart().startsWith('[')) members = parseJson(value);
  else if (typeof value === 'string') {
    members = value.split(',').map((member) => member.trim());
    const commaIsDecimal = numbers && options.decimalSeparator === ',' && members.length > 1;
    if (/[;|]/.test(value) || members.includes('') || commaIsDecimal) throw refusal();
  }
  if (!Array.isArray(members)) throw refusal();
  const checked = members.map((member) => {
    if (typeof member === 'string') return numbers ? ExactNumber.parse(member) : member;
    if (numbers && member instanceof ExactNumber) return member;
    throw refusal();
  });
  return new ValueSet(numbers ? 'NS' : 'SS', distinct(checked));
}

function applied(step: Step, value: Value | undefined, fromText: boolean, options: ReaderOptions): Value | undefined {
  if (step.kind === 'default') {
    if (step.value === null || (value ?? '') !== '') return value;
    return step.bare && !fromText ? parseJson(step.value) : step.value;
  }
  if (value === undefined || value === null) return value;
  if (typeof value === 'string' && value.trim() === '') return undefined;
  if (step.kind === 'json') return typeof value === 'string' ? parseJson(value) : value;
  return setOf(value, step.kind === 'numberSet', options);
}

function checkKeyType({ name, key }: ItemField, value: Value): void {
  if (!key?.implied || typeName(value).endsWith(KEY_TYPE_NAMES[key.type])) return;
  const declaration = JSON.stringify({ [name]: KEY_TYPE_NAMES[key.type] });
  const advice = value === null ? '' : `; to convert it, set \`columns\` to ${declaration}`;
  throw new RowProblem(`the key has type ${key.type}, but the value is ${typeName(value)}${advice}`);
}

function cellOf(field: Field, value: Exclude<Value, null>, options: ReaderOptions): string {
  const kind = casts(field)[0]?.kind ?? '';
  if (value instanceof Buffer && kind !== 'binary') {
    if (isUtf8(value)) return value.toString();
    throw new RowProblem('the value is binary, and not UTF-8 text');
  }
  // SQL reads every cell in the one style, so a true number is spelt in it.
  const spelt =
    value instanceof ExactNumber && options.decimalSeparator === ',' && /^(number|int|long|double|decimal)$/.test(kind);
  return spelt ? value.text.replace('.', ',') : textOfValue(value);
}

/**
 * Splits a row in two: a cell of text for each field that SQL casts or checks, and the other attributes, finished as
 * DynamoDB JSON. `fromText` says that the row comes from CSV, whose values have no types of their own.
 */
export function documentCells(row: Row, plan: ItemPlan, options: ReaderOptions, fromText: boolean): string {
  const encoder = new WireEncoder();
  const attributes: string[] = [];
  const keep = (name: string, value: Value | undefined): void => {
    if (value !== undefined) attributes.push(encoder.attribute(name, value));
  };
  const cells = plan.scalars.map((field) =>
    inColumn(field.source, () => {
      const value = fieldOf(row, field);
      const hasDefault = field.steps.some((step) => step.kind === 'default' && step.value !== null);
      if (value === undefined || (value === null && hasDefault)) return '';
      if (!fromText) checkKeyType(field, value);
      if (value !== null) return ownCell(cellOf(field, value, options));
      // A null cannot be a key. Of a declared key it is left out, which keeps the item out of that index.
      if (!field.key) keep(field.name, null);
      return '';
    }),
  );
  for (const field of plan.structures) {
    const apply = (value: Value | undefined, step: Step): Value | undefined => applied(step, value, fromText, options);
    inColumn(field.source, () => keep(field.name, field.steps.reduce(apply, fieldOf(row, field))));
  }
  if (plan.keepsOthers) {
    for (const field of plan.scalars) row.delete(field.name);
    for (const field of plan.structures) row.delete(field.name);
    for (const [name, value] of row) inColumn(name, () => keep(name, value));
  }
  return `${cells.join(',')},${ownCell(attributes.length > 0 ? attributes.join(',') : undefined)},${encoder.bytes}`;
}

/** Reads back lines of the form: line, the row's text, `documentCells`. */
export function cellSource(file: StagedFile, { scalars }: ItemPlan, { decimalSeparator }: ReaderOptions): RowSource {
  const columns = scalars.map((_, index) => `c${index}`);
  const scan = file.scan(['_number', '_raw', ...columns, '_others', '_other_bytes'], 'own');
  return {
    sql: `SELECT *, _number::BIGINT AS _line FROM ${scan}`,
    raw: '_raw',
    style: { decimalSeparator },
    checks: [],
    input: (field) => ({ type: 'VARCHAR', sql: `c${scalars.indexOf(field)}` }),
  };
}
