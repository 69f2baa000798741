import { equalBytes } from '../words.js';

const EACH_BYTE = 0x01010101;

function countMarked(marks: number): number {
  return Math.imul(marks >>> 7, EACH_BYTE) >>> 24;
}

/**
 * Copies a row that has `width` fields and no quote, four bytes at a step, and returns its length. For any other row,
 * or one that does not end within `room` bytes, it returns -1. Most rows are plain, and this checks and copies them in
 * a third of the time that the scanner needs. It may write three bytes past the row.
 */
export function copyPlainRow(
  source: DataView,
  from: number,
  target: DataView,
  to: number,
  room: number,
  delimiter: number,
  width: number,
): number {
  const delimiters = Math.imul(delimiter, EACH_BYTE);
  let fields = 1;
  for (let offset = 0; offset + 4 <= room; offset += 4) {
    const word = source.getInt32(from + offset, true);
    target.setInt32(to + offset, word, true);
    const stops = equalBytes(word, 0x0a0a0a0a) | equalBytes(word, 0x0d0d0d0d) | equalBytes(word, 0x22222222);
    const found = equalBytes(word, delimiters);
    if (stops === 0) {
      fields += countMarked(found);
      continue;
    }
    const firstStop = stops & -stops;
    const length = offset + ((31 - Math.clz32(firstStop)) >> 3);
    fields += countMarked(found & ((firstStop - 1) | 0));
    return fields === width && source.getUint8(from + length) !== 34 ? length : -1;
  }
  return -1;
}
