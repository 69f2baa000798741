// Scans that take four bytes at a step.
const LOW_BITS = 0x7f7f7f7f;

/** The top bit of each byte of `word` that equals that of `pattern`. */
export function equalBytes(word: number, pattern: number): number {
  const difference = word ^ pattern;
  return ~(((difference & LOW_BITS) + LOW_BITS) | 0 | difference | LOW_BITS);
}

let last: DataView = new DataView(new ArrayBuffer(0));

/** The whole memory that `bytes` is a part of. Rows come a chunk at a time, so most calls need no new view. */
export function wordsOf({ buffer }: Buffer): DataView {
  if (last.buffer !== buffer) last = new DataView(buffer);
  return last;
}
