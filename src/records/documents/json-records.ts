import { EVERY_ELEMENT, parsePath, type PathStep } from '../../operations/field-paths.js';
import type { Text } from '../content.js';
import { MAX_ROW_BYTES, rowTooLong } from '../limits.js';
import { listOf, unreadable } from '../problems.js';
import { JsonCursor } from './json-cursor.js';

export type OnRecord = (record: Buffer, line: number) => void;

function isObject(line = ''): boolean {
  try {
    return line.trimStart().startsWith('{') && Boolean(JSON.parse(line));
  } catch {
    return false;
  }
}

/** People name JSON Lines `.json`, and arrays `.jsonl`, so the first lines decide. */
export function hasRecordPerLine({ head }: Text, namedLines: boolean): boolean {
  const [first = '', second] = head
    .toString()
    .trimStart()
    .split(/\s*[\r\n]\s*/, 2);
  return (
    isObject(first) || (namedLines && !/^\[|^\{$|[,{[]$/.test(first) && (second === undefined || isObject(second)))
  );
}

/** One broken line of JSON Lines is a bad row, and the lines after it are still read. */
export async function splitLines({ url, head, chunks }: Text, onRecord: OnRecord): Promise<void> {
  const lineEnd = head.includes(10) || !head.includes(13) ? 10 : 13;
  let line = 0;
  const emit = (bytes: Buffer, start: number, end: number): void => {
    line++;
    if (end - start > MAX_ROW_BYTES) throw rowTooLong(url, line);
    while (end > start && (bytes[end - 1] ?? 0) <= 32) end--;
    while (start < end && (bytes[start] ?? 0) <= 32) start++;
    if (end > start) onRecord(bytes.subarray(start, end), line);
  };
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    let start = 0;
    for (let end; (end = chunk.indexOf(lineEnd, start)) >= 0; start = end + 1) {
      if (rest.length === 0) emit(chunk, start, end);
      else {
        emit(Buffer.concat([rest, chunk.subarray(0, end)]), 0, rest.length + end);
        rest = Buffer.alloc(0);
      }
    }
    rest = Buffer.concat([rest, chunk.subarray(start)]);
    if (rest.length > MAX_ROW_BYTES) throw rowTooLong(url, line + 1);
  }
  emit(rest, 0, rest.length);
}

/** The records of one or more documents: what `rows` points at, or its elements where that is an array. */
export async function splitDocuments(
  { url, chunks }: Text,
  rows: string | undefined,
  onRecord: OnRecord,
): Promise<void> {
  const path = parsePath(rows ?? '$') ?? [];
  const cursor = new JsonCursor(url, chunks);
  const passed = { depth: 0, names: new Set<string>() };
  let found = path.length === 0;

  async function members(close: string, visit: (index: number) => Promise<unknown>): Promise<void> {
    if (await cursor.take(close)) return;
    let index = 0;
    do await visit(index++);
    while (await cursor.take(','));
    await cursor.expect(close);
  }
  async function record(): Promise<void> {
    await cursor.peek();
    const { line } = cursor;
    onRecord(await cursor.value(true), line);
  }
  async function name(): Promise<string> {
    if ((await cursor.peek()) !== '"') cursor.fail();
    const quoted = (await cursor.value(true)).toString();
    await cursor.expect(':');
    try {
      return JSON.parse(quoted);
    } catch {
      return cursor.fail();
    }
  }
  function follow(step: PathStep, depth: number): Promise<unknown> {
    if (path[depth] === EVERY_ELEMENT || path[depth] === step) return walk(depth + 1);
    if (depth > passed.depth) Object.assign(passed, { depth, names: new Set() });
    if (depth === passed.depth && typeof step === 'string' && passed.names.size < 31) passed.names.add(step);
    return cursor.value(false);
  }
  async function walk(depth: number): Promise<unknown> {
    if (depth === path.length) {
      found = true;
      return (await cursor.take('[')) ? members(']', record) : record();
    }
    if (await cursor.take('{')) return members('}', async () => follow(await name(), depth));
    if (!(await cursor.take('['))) return cursor.value(false);
    // An empty array where the rows belong is a source with no rows, not a wrong path.
    if (path[depth] === EVERY_ELEMENT && (await cursor.peek()) === ']') found = true;
    return members(']', (index) => follow(index, depth));
  }

  if ((await cursor.peek()) === undefined) return;
  while ((await cursor.peek()) !== undefined) await walk(0);
  if (found) return;
  const names = passed.names.size > 0 ? ` Where the path ends, the document has ${listOf([...passed.names])}.` : '';
  throw unreadable(url, `\`rows\` ${rows} matches nothing.${names}`);
}
