// Items that DynamoDB itself has sent, parsed. They need none of the checks that a file's items get.
import { numberBytes } from '../documents/dynamodb-json.js';
import { binaryOf, ExactNumber, type Row, type Value, ValueSet } from '../documents/values.js';

export type Attributes = Record<string, unknown>;

interface WireValue {
  S?: string;
  N?: string;
  B?: string;
  BOOL?: boolean;
  SS?: string[];
  NS?: string[];
  BS?: string[];
  L?: WireValue[];
  M?: Record<string, WireValue>;
}

function total<T>(elements: T[], bytesOf: (element: T) => number): number {
  return elements.reduce((sum, element) => sum + bytesOf(element), 0);
}

function valueBytes({ S, N, B, SS, NS, BS, L, M }: WireValue): number {
  if (S !== undefined) return Buffer.byteLength(S);
  if (N !== undefined) {
    const { digits, negative } = new ExactNumber(N).parts();
    return numberBytes(digits, negative);
  }
  if (B !== undefined) return Buffer.byteLength(B, 'base64');
  if (SS) return total(SS, (member) => valueBytes({ S: member }));
  if (NS) return total(NS, (member) => valueBytes({ N: member }));
  if (BS) return total(BS, (member) => valueBytes({ B: member }));
  if (L) return 3 + L.length + total(L, valueBytes);
  return M ? 3 + Object.keys(M).length + itemBytes(M) : 1;
}

/** The size that DynamoDB counts. */
export function itemBytes(item: Attributes): number {
  return total(Object.entries(item), ([name, value]) => Buffer.byteLength(name) + valueBytes(value as WireValue));
}

function valueOf(value: WireValue): Value {
  if (value.S !== undefined) return value.S;
  if (value.N !== undefined) return ExactNumber.parse(value.N);
  const { B, BOOL, SS, NS, BS, L, M } = value;
  if (B !== undefined) return binaryOf(B);
  if (SS) return new ValueSet('SS', SS);
  if (NS)
    return new ValueSet(
      'NS',
      NS.map((member) => ExactNumber.parse(member)),
    );
  if (BS) return new ValueSet('BS', BS.map(binaryOf));
  return L?.map(valueOf) ?? (M ? rowOfItem(M) : (BOOL ?? null));
}

export function rowOfItem(item: Attributes): Row {
  const row: Row = new Map();
  for (const name in item) row.set(name, valueOf(item[name] as WireValue));
  return row;
}
