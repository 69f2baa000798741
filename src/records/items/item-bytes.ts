import { numberBytes } from '../documents/dynamodb-json.js';
import { ExactNumber } from '../documents/values.js';

interface WireValue {
  S?: string;
  N?: string;
  B?: string | Uint8Array;
  SS?: string[];
  NS?: string[];
  BS?: (string | Uint8Array)[];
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

/** The size that DynamoDB counts for an item that is in parsed DynamoDB JSON already. */
export function itemBytes(item: Record<string, unknown>): number {
  return total(Object.entries(item), ([name, value]) => Buffer.byteLength(name) + valueBytes(value as WireValue));
}
