// Files of shapes that the other benchmarks do not have.
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';

export interface Shape {
  name: string;
  rows: number;
  /** Without one, the rows are JSON. */
  header?: string[];
  row: (at: number) => string;
}

const WIDE = Array.from({ length: 199 }, (_, at) => `field_${at}`);
const noise = (at: number): string => Math.imul(at + 1, 2_654_435_761).toString(36);
const LONG_TEXT = Array.from({ length: 43_000 }, (_, at) => noise(at)).join(' ');

function nested(at: number, depth: number): object {
  const level = { level: depth, tag: noise(at + depth), marks: [at % 97, depth / 4, at % 2 === 0] };
  return depth === 0 ? level : { ...level, inner: nested(at, depth - 1) };
}

export const SHAPES = {
  'wide rows': {
    name: 'wide.csv',
    rows: 40_000,
    header: ['id', ...WIDE],
    row: (at) => [at, ...WIDE.map((_, column) => noise(at * 200 + column))].join(','),
  },
  '300 KB items': {
    name: 'large.jsonl',
    rows: 1000,
    row: (at) => JSON.stringify({ id: `${at}`, text: LONG_TEXT.slice(at, at + 300_000) }),
  },
  'deep JSON': {
    name: 'deep.jsonl',
    rows: 80_000,
    row: (at) => JSON.stringify({ id: `${at}`, tree: nested(at, 20) }),
  },
  'one huge gzip': {
    name: 'huge.csv.gz',
    rows: 1_000_000,
    header: ['id', 'city', 'note'],
    row: (at) => `${at},Łódź ${at % 977},${noise(at)} ${noise(at + 7)} ${'注文'.repeat(1 + (at % 20))}`,
  },
} satisfies Record<string, Shape>;

export const TINY_FILES = 10_000;
export const tinyKey = (at: number): string => `tiny/${'観測 données/'.repeat(8)}${at}.csv`;
export const tinyFile = (at: number): string => `id,city\n${at},Łódź\n`;

export async function writeShape({ name, rows, header, row }: Shape, path: string): Promise<void> {
  function* chunks(): Iterable<string> {
    let text = header ? `${header.join(',')}\n` : '';
    for (let at = 0; at < rows; at++) {
      text += `${row(at)}\n`;
      if (text.length < 2 ** 20) continue;
      yield text;
      text = '';
    }
    yield text;
  }
  const file = createWriteStream(path);
  await (name.endsWith('.gz') ? pipeline(chunks, createGzip({ level: 1 }), file) : pipeline(chunks, file));
}
