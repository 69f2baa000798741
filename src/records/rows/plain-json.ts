import { equalBytes, wordsOf } from '../words.js';

const [MINUS, POINT, ZERO, NINE, LOWER_E] = [45, 46, 48, 57, 101];
/** A double keeps one digit fewer. */
const FRAGILE_DIGITS = 16;

function inNumber(byte = 0): boolean {
  return (byte >= ZERO && byte <= NINE) || byte === POINT;
}

function isLongNumberAt(record: Buffer, at: number): boolean {
  let [start, end] = [at, at];
  while (start > 0 && inNumber(record[start - 1])) start--;
  while (end < record.length && inNumber(record[end])) end++;
  return end - start >= FRAGILE_DIGITS;
}

/** A control character, or the minus of an exponent with three digits. */
function isTroubleAt(record: Buffer, at: number): boolean {
  const byte = record[at] ?? 0;
  if (byte !== MINUS) return byte < 32;
  return at > 1 && ((record[at - 1] ?? 0) | 32) === LOWER_E && inNumber(record[at - 2]) && inNumber(record[at + 3]);
}

/** Whether DuckDB can be given a JSON record as it is: on one line, and with no number that a double would change. */
export function isPlainRecord(record: Buffer): boolean {
  const words = wordsOf(record);
  const { length, byteOffset } = record;
  let at = 0;
  for (; at + 4 <= length; at += 4) {
    const word = words.getInt32(byteOffset + at, true);
    const controls = (word - 0x20202020) & ~word & 0x80808080;
    // The addition makes the top half of a digit's byte 3, and a point's too.
    if (((word + 0x02020202) & 0xf0f0f0f0) === 0x30303030) {
      if (isLongNumberAt(record, at)) return false;
    } else if ((controls | equalBytes(word, 0x2d2d2d2d)) !== 0) {
      for (let next = at; next < at + 4; next++) if (isTroubleAt(record, next)) return false;
    }
  }
  for (; at < length; at++) if (isTroubleAt(record, at)) return false;
  return true;
}
