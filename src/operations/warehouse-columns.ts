// Warehouse columns in terms that Redshift and BigQuery share, and how their types follow from a source's values.

export type ValueType =
  | { kind: 'text'; maxBytes?: number | undefined }
  | { kind: 'integer'; bits: 16 | 32 | 64 }
  | { kind: 'decimal'; precision: number; scale: number }
  | { kind: 'timestamp'; zoned: boolean }
  | { kind: 'float' | 'boolean' | 'date' | 'binary' | 'json' }
  /** A record or a list with a schema of its own, which the warehouse checks. */
  | { kind: 'nested'; holdsJson: boolean; repeated: boolean };

export interface TargetColumn {
  name: string;
  type: ValueType;
  /** `always`: every row needs a value. `if present`: a source that has the field must fill it. */
  required?: 'always' | 'if present' | undefined;
}

/** What one field of a source holds, over all its rows. */
export interface Profile {
  name: string;
  /** The kinds of `ValueType`, `number` for numbers of no declared type, and `decimal(p,s)`. */
  kinds: string[];
  bytes: number;
  wholeDigits: number;
  decimalPlaces: number;
}

export function mergeProfiles(profiles: Profile[]): Profile[] {
  const merged = new Map<string, Profile>();
  for (const profile of profiles) {
    const key = profile.name.toLowerCase();
    const earlier = merged.get(key) ?? profile;
    merged.set(key, {
      name: earlier.name,
      kinds: [...new Set([...earlier.kinds, ...profile.kinds])],
      bytes: Math.max(earlier.bytes, profile.bytes),
      wholeDigits: Math.max(earlier.wholeDigits, profile.wholeDigits),
      decimalPlaces: Math.max(earlier.decimalPlaces, profile.decimalPlaces),
    });
  }
  return [...merged.values()];
}

const MAX_DIGITS = 38;
const USUAL_SCALE = 9;
const LEAST_TEXT_BYTES = 256;

/** Later loads can bring more digits on either side of the point. */
function exactNumber({ wholeDigits, decimalPlaces }: Profile): ValueType | undefined {
  const spare = MAX_DIGITS - wholeDigits - decimalPlaces;
  if (spare < 0 || decimalPlaces === MAX_DIGITS) return undefined;
  if (decimalPlaces === 0 && wholeDigits <= 18) return { kind: 'integer', bits: 64 };
  const usual = decimalPlaces <= USUAL_SCALE && wholeDigits <= MAX_DIGITS - USUAL_SCALE;
  const scale = decimalPlaces === 0 ? 0 : usual ? USUAL_SCALE : decimalPlaces + Math.floor(spare / 2);
  return { kind: 'decimal', precision: MAX_DIGITS, scale };
}

function typeOfOneKind(kind: string): ValueType | undefined {
  const [, precision, scale] = /^decimal\((\d+),(\d+)\)$/.exec(kind) ?? [];
  if (precision) return { kind: 'decimal', precision: Number(precision), scale: Number(scale) };
  if (kind === 'integer') return { kind, bits: 32 };
  return kind === 'float' || kind === 'boolean' || kind === 'date' || kind === 'binary' ? { kind } : undefined;
}

/** The narrowest kind that holds every value unchanged. Text gets at least twice the room that it needs. */
export function inferType(profile: Profile): ValueType {
  const { kinds, bytes } = profile;
  const all = (pattern: RegExp): boolean => kinds.length > 0 && kinds.every((kind) => pattern.test(kind));
  if (kinds.includes('json')) return { kind: 'json' };
  const single = kinds.length === 1 ? typeOfOneKind(kinds[0] ?? '') : undefined;
  if (single) return single;
  if (all(/^(date|timestamp)$/)) return { kind: 'timestamp', zoned: true };
  const number = all(/^(number|integer|decimal)/) ? exactNumber(profile) : undefined;
  return number ?? { kind: 'text', maxBytes: Math.max(LEAST_TEXT_BYTES, 2 ** Math.ceil(Math.log2(2 * bytes))) };
}

/** A name of letters, digits and underscores, as BigQuery wants. */
export function plainName(name: string): string {
  return name
    .trim()
    .replace(/[^\p{L}\p{N}_]+/gu, '_')
    .replace(/^\d/, '_$&');
}
