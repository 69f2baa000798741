// How DynamoDB itself reads an object: strictly, and with none of the forgiveness of Drayage's own reader.
import { gunzipSync, zstdDecompressSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { type dom, IonTypes, loadAll } from 'ion-js';

export type Item = Record<string, Record<string, unknown>>;

export interface ReadSettings {
  format: string | undefined;
  compression: string | undefined;
  delimiter?: string | undefined;
  headerList?: string[] | undefined;
  /** The types of table and index keys. Every other CSV column is a string. */
  keyTypes: Map<string, string>;
}

function* csvItems(text: string, { delimiter, headerList, keyTypes }: ReadSettings): Iterable<Item | undefined> {
  const options = { delimiter, relax_column_count: true, skip_empty_lines: true, record_delimiter: ['\r\n', '\n'] };
  const rows: string[][] = parse(text, options);
  const header = headerList ?? rows.shift() ?? [];
  for (const row of rows) {
    const cells = header.flatMap((name, at) => (row[at] ? [[name, { [keyTypes.get(name) ?? 'S']: row[at] }]] : []));
    yield row.length === header.length ? (Object.fromEntries(cells) as Item) : undefined;
  }
}

function* jsonItems(text: string): Iterable<Item> {
  for (const line of text.split('\n').filter((content) => content.trim())) {
    const { Item: item } = JSON.parse(line) as { Item?: Item };
    if (!item) throw new Error('The line has no Item.');
    yield item;
  }
}

function fromIon(value: dom.Value): Record<string, unknown> {
  if (value.isNull()) return { NULL: true };
  switch (value.getType()) {
    case IonTypes.STRING:
      return { S: value.stringValue() };
    case IonTypes.BOOL:
      return { BOOL: value.booleanValue() };
    case IonTypes.DECIMAL:
      return {
        N: `${value.decimalValue()?.getCoefficient()}e${value.decimalValue()?.getExponent()}`.replace(/e-?0$/, ''),
      };
    case IonTypes.BLOB:
      return { B: Buffer.from(value.uInt8ArrayValue() ?? []).toString('base64') };
    case IonTypes.STRUCT:
      return { M: Object.fromEntries(value.fields().map(([name, field]) => [name, fromIon(field)])) };
    case IonTypes.LIST: {
      const members = value.elements().map(fromIon);
      const set = /^\$dynamodb_([SNB])S$/.exec(value.getAnnotations()[0] ?? '')?.[1];
      return set ? { [`${set}S`]: members.map((member) => member[set]) } : { L: members };
    }
    default:
      throw new Error(`DynamoDB has no type for Ion's ${value.getType().name}.`);
  }
}

function* ionItems(text: string): Iterable<Item | undefined> {
  for (const value of loadAll(text)) {
    try {
      yield (fromIon(value).M as Item).Item?.M as Item | undefined;
    } catch {
      yield undefined;
    }
  }
}

/** The items of an object; `undefined` stands for one error. An unreadable line abandons the rest of the object. */
export function* readItems(bytes: Uint8Array, settings: ReadSettings): Iterable<Item | undefined> {
  const { format, compression } = settings;
  try {
    const plain =
      compression === 'GZIP' ? gunzipSync(bytes) : compression === 'ZSTD' ? zstdDecompressSync(bytes) : bytes;
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(plain);
    yield* format === 'CSV' ? csvItems(text, settings) : format === 'ION' ? ionItems(text) : jsonItems(text);
  } catch {
    yield undefined;
  }
}
