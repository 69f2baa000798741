import { MAX_ITEM_DEPTH, NUMBER_LIMITS } from '../limits.js';
import { excerpt, inColumn, listOf, RowProblem } from '../problems.js';
import { quoted, toJson } from './json.js';
import { asRow, binaryOf, ExactNumber, memberText, type Row, type SetMember, type Value, ValueSet } from './values.js';

const TYPES = new Set(['S', 'N', 'B', 'BOOL', 'NULL', 'L', 'M', 'SS', 'NS', 'BS']);

function onlyEntry(value: Value | undefined): [string, Value] | [] {
  return value instanceof Map && value.size === 1 ? (value.entries().next().value ?? []) : [];
}

/** An item stands bare, in `Item` as exports write it, or in a BatchWriteItem request's `PutRequest`. */
function unwrapped(record: Value): Value {
  const [name, inner] = onlyEntry(record);
  const [type, typed] = onlyEntry(inner);
  const isAttribute = TYPES.has(type ?? '') && typeof typed === 'string';
  if (inner === undefined || isAttribute) return record;
  return name === 'PutRequest' && type === 'Item' ? (typed ?? null) : name === 'Item' ? inner : record;
}

function isItem(item: Value | undefined): boolean {
  return (
    item instanceof Map && item.size > 0 && [...item.values()].every((value) => TYPES.has(onlyEntry(value)[0] ?? ''))
  );
}

export function looksLikeDynamoDbJson(record: Value): boolean {
  return isItem(unwrapped(record)) || (record instanceof Map && isItem(record.get('Item')));
}

/** What stands beside `Item`, such as a condition, would otherwise be lost. */
export function besideItem(record: Row): RowProblem {
  return new RowProblem(
    `the row has ${listOf([...record.keys()].filter((name) => name !== 'Item'))} beside Item, and only Item is read`,
  );
}

function member(type: string, value: Value): SetMember {
  if (type === 'N' && value instanceof ExactNumber) return value;
  if (typeof value !== 'string')
    throw new RowProblem(`${excerpt(toJson(value, false))} is not a value of type ${type}`);
  return type === 'S' ? value : type === 'N' ? ExactNumber.parse(value) : binaryOf(value);
}

function fromTyped(typed: Value): Value {
  const [type, value = null] = onlyEntry(typed);
  if (type === 'S' || type === 'N' || type === 'B') return member(type, value);
  if (type === 'BOOL' && typeof value === 'boolean') return value;
  if (type === 'NULL' && value === true) return null;
  if (type === 'L' && Array.isArray(value)) return value.map(fromTyped);
  if (type === 'M' && value instanceof Map) return new Map([...value].map(([name, field]) => [name, fromTyped(field)]));
  if ((type === 'SS' || type === 'NS' || type === 'BS') && Array.isArray(value)) {
    return new ValueSet(
      type,
      value.map((element) => member(type.charAt(0), element)),
    );
  }
  throw new RowProblem(
    `${excerpt(toJson(typed, false))} is not a DynamoDB JSON value; for plain JSON, set \`format\` to json`,
  );
}

export function rowOfDynamoDbJson(record: Value): Row {
  if (record instanceof Map && record.size > 1 && !isItem(record) && isItem(record.get('Item')))
    throw besideItem(record);
  const row: Row = new Map();
  for (const [name, typed] of asRow(unwrapped(record)))
    row.set(
      name,
      inColumn(name, () => fromTyped(typed)),
    );
  return row;
}

/** Two digits to a byte, in their worst alignment, and a byte for the exponent. */
export function numberBytes(digits: string, negative: boolean): number {
  return 2 + (digits.length >> 1) + Number(negative);
}

/** Builds DynamoDB JSON, counting bytes as DynamoDB does and refusing what it would refuse. */
export class WireEncoder {
  bytes = 0;

  attribute(name: string, value: Value, depth = 1): string {
    if (name === '') throw new RowProblem('an attribute has an empty name');
    this.bytes += Buffer.byteLength(name);
    return `${quoted(name)}:${this.value(value, depth)}`;
  }

  private value(value: Value, depth: number): string {
    if (depth > MAX_ITEM_DEPTH) throw new RowProblem(`the value is nested more than ${MAX_ITEM_DEPTH} levels deep`);
    if (typeof value === 'string') return `{"S":${this.member(value)}}`;
    if (value instanceof ExactNumber) return `{"N":${this.member(value)}}`;
    if (value === null || typeof value === 'boolean') {
      this.bytes += 1;
      return value === null ? '{"NULL":true}' : `{"BOOL":${value}}`;
    }
    if (value instanceof ValueSet) return this.set(value);
    if (Array.isArray(value)) {
      this.bytes += 3 + value.length;
      return `{"L":[${value.map((element) => this.value(element, depth + 1)).join(',')}]}`;
    }
    if (!(value instanceof Map)) return `{"B":${this.member(value)}}`;
    this.bytes += 3 + value.size;
    return `{"M":{${[...value].map(([name, field]) => this.attribute(name, field, depth + 1)).join(',')}}}`;
  }

  private set({ type, members }: ValueSet): string {
    if (members.length === 0) throw new RowProblem('the set is empty, which DynamoDB does not allow');
    if (distinct(members).length < members.length) throw new RowProblem('the set holds a member twice');
    return `{"${type}":[${members.map((element) => this.member(element)).join(',')}]}`;
  }

  private member(value: SetMember): string {
    if (!(value instanceof ExactNumber)) {
      this.bytes += Buffer.byteLength(value);
      return quoted(memberText(value));
    }
    const { negative, digits, magnitude } = value.parts();
    if (digits.length > 38 || magnitude > 126 || magnitude < -129) {
      throw new RowProblem(`${excerpt(value.text)} does not fit: ${NUMBER_LIMITS}`);
    }
    this.bytes += numberBytes(digits, negative);
    return `"${value.text}"`;
  }
}

export function distinct(members: SetMember[]): SetMember[] {
  const identity = (value: SetMember): string => (value instanceof ExactNumber ? value.plain() : memberText(value));
  return [...new Map(members.map((value) => [identity(value), value])).values()];
}
