import { setImmediate } from 'node:timers/promises';
import { IonTypes, makeReader, type Reader } from 'ion-js';
import type { Text } from '../content.js';
import { MAX_JSON_DEPTH, MAX_ROW_BYTES, rowTooLong } from '../limits.js';
import { excerpt, inColumn, messageOf, RowProblem } from '../problems.js';
import type { TypedRecord } from '../read-text.js';
import { besideItem } from './dynamodb-json.js';
import { TAG } from './json.js';
import { asRow, ExactNumber, type Row, type SetMember, type Value, ValueSet } from './values.js';

const SETS = {
  SS: (value: Value): value is SetMember => typeof value === 'string',
  NS: (value: Value): value is SetMember => value instanceof ExactNumber,
  BS: (value: Value): value is SetMember => value instanceof Buffer,
};
const IMPORTABLE = new Set(['string', 'bool', 'decimal', 'blob', 'struct', 'list']);

function scalar(reader: Reader): Value {
  switch (reader.type()) {
    case IonTypes.BOOL:
      return reader.booleanValue();
    case IonTypes.INT:
      return new ExactNumber(String(reader.bigIntValue()));
    case IonTypes.FLOAT:
      return ExactNumber.parse(String(reader.numberValue()));
    case IonTypes.DECIMAL:
      return new ExactNumber(ExactNumber.parse(String(reader.decimalValue()).replace(/d/i, 'e')).plain());
    case IonTypes.TIMESTAMP:
      return String(reader.timestampValue());
    case IonTypes.BLOB:
    case IonTypes.CLOB:
      return Buffer.from(reader.uInt8ArrayValue() ?? []);
    default:
      return reader.stringValue();
  }
}

function read(reader: Reader, record: TypedRecord, depth: number): Value {
  const type = reader.type() ?? IonTypes.NULL;
  if (depth > MAX_JSON_DEPTH) throw new RowProblem(`the Ion is nested more than ${MAX_JSON_DEPTH} levels deep`);
  if (reader.isNull() || !IMPORTABLE.has(type.name)) {
    const kind = reader.isNull() ? 'null' : type.name;
    record.irregularity ??= `it has an Ion ${kind}, and ImportTable takes numbers only as decimals (103.) and text only as strings`;
  }
  if (reader.isNull()) return null;
  if (!type.isContainer) return scalar(reader);
  const setType = (['SS', 'NS', 'BS'] as const).find((name) => reader.annotations().includes(TAG + name));
  const map: Row = new Map();
  const list: Value[] = [];
  reader.stepIn();
  while (reader.next()) {
    const name = type === IonTypes.STRUCT ? reader.fieldName() : null;
    if (name === null) list.push(read(reader, record, depth + 1));
    else if (map.has(name)) throw new RowProblem(`two fields are named ${excerpt(name)}`);
    else map.set(name, depth === 1 ? inColumn(name, () => read(reader, record, 2)) : read(reader, record, depth + 1));
  }
  reader.stepOut();
  if (type === IonTypes.STRUCT) return map;
  if (!setType) return list;
  if (list.every(SETS[setType])) return new ValueSet(setType, list);
  throw new RowProblem(`a member of the ${setType} set has another type`);
}

function recordOf(text: string, line: number): TypedRecord {
  const record: TypedRecord = {
    format: 'ion',
    line,
    text: () => text,
    row() {
      try {
        const reader = makeReader(text);
        if (!reader.next()) throw new RowProblem('the Ion holds no value');
        const outer = asRow(read(reader, record, 0));
        if (reader.next()) throw new RowProblem('the Ion holds more than one value');
        const item = outer.get('Item');
        if (item instanceof Map && outer.size > 1) throw besideItem(outer);
        if (!(item instanceof Map) || text.includes('\n'))
          record.irregularity ??= 'its items are not one {Item:...} to a line';
        return item instanceof Map ? item : outer;
      } catch (error) {
        throw error instanceof RowProblem ? error : new RowProblem(`the Ion is not valid: ${messageOf(error)}`);
      }
    },
  };
  return record;
}

// Blobs, long strings, strings, symbols and comments can hold braces that close nothing. A lone opener is unfinished.
const TOKEN =
  /\{\{[\w+/=\s]*\}\}|'''[^]*?(?<!\\)'''|"(?:[^"\\\n]|\\[^])*"|'(?!'')(?:[^'\\\n]|\\[^])*'|\/\/.*\n|\/\*[^]*?\*\/|(\{\{(?=[\w+/=\s]*\}?$)|'''|\/\*|(?:["']|\/\/)(?=.*$))|[{}]/g;
const FILLER = /^(?:\s+|\/\/.*|\/\*[^]*?\*\/)*/;

/** ion-js reads only whole texts, so the file is cut after each top-level struct. */
export async function splitIon({ url, chunks }: Text, onRecord: (record: TypedRecord) => void): Promise<void> {
  let rest = '';
  let line = 1;
  const emit = (text: string): void => {
    const filler = FILLER.exec(text)?.[0] ?? '';
    line += filler.split('\n').length - 1;
    const value = text.slice(filler.length);
    if (value.replaceAll('$ion_1_0', '').trim() !== '') onRecord(recordOf(value, line));
    line += value.split('\n').length - 1;
  };
  for await (const chunk of chunks) {
    const text = rest + chunk.toString();
    let [start, depth, count] = [0, 0, 0];
    for (const { 0: token, 1: unfinished, index } of text.matchAll(TOKEN)) {
      if (unfinished) break;
      if (token === '{') depth++;
      if (token !== '}' || --depth > 0) continue;
      emit(text.slice(start, index + 1));
      [start, depth] = [index + 1, 0];
      if (++count % 200 === 0) await setImmediate();
    }
    rest = text.slice(start);
    if (rest.length > MAX_ROW_BYTES) throw rowTooLong(url, line);
  }
  // What is left is cut at each version marker, so that every item after a broken one is still counted.
  for (const piece of rest.split(/^(?=\$ion_1_0)/m)) emit(piece);
}
