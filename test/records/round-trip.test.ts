import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createItemWriter, itemBytes, withPreparedItems } from '../../src/records/index.js';
import { fileOf, keysOf, load, readPart, rowsOf } from './support.js';

const RUNS = { seed: 3, numRuns: 12 };

const text = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 8 }),
  fc.string({ unit: fc.constantFrom(...'a"\',;\\\n\r\t {}\0\x01\x02'.split('')), maxLength: 6 }),
);
const name = fc.oneof(
  text.filter(Boolean),
  fc.constantFrom('a', 'A', 'b', 'c', 'S', 'Item', '__proto__', '$dynamodb_SS', '$dynamodb_attributes'),
);
const number = fc
  .tuple(
    fc.bigInt(1n - 10n ** 38n, 10n ** 38n - 1n),
    fc.oneof(fc.integer({ min: -3, max: 0 }), fc.integer({ min: -130, max: 88 })),
    fc.nat(37),
  )
  .map(([digits, exponent, cut]) => `${digits / 10n ** BigInt(cut)}e${exponent}`);
const binary = fc.uint8Array({ maxLength: 6 }).map((bytes) => Buffer.from(bytes).toString('base64'));

function exact(decimal) {
  const [, whole, fraction = '', power = 0] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(decimal);
  const shift = Number(power) - fraction.length + 200;
  return String(BigInt(whole + fraction) * 10n ** BigInt(shift));
}

const setOf = (member, selector = (value) => value) => fc.uniqueArray(member, { minLength: 1, maxLength: 3, selector });
const mapOf = (value) => fc.array(fc.tuple(name, value), { maxLength: 5 }).map(Object.fromEntries);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    ...Object.entries({
      S: text,
      N: number,
      B: binary,
      BOOL: fc.boolean(),
      NULL: fc.constant(true),
      SS: setOf(text),
      NS: setOf(number, exact),
      BS: setOf(binary),
      L: fc.array(tie('value'), { maxLength: 3 }),
      M: mapOf(tie('value')),
    }).map(([type, arbitrary]) => arbitrary.map((inner) => ({ [type]: inner }))),
  ),
}));
const items = fc
  .array(mapOf(value), { minLength: 1, maxLength: 30, size: 'max' })
  .map((list) => list.map((item, index) => ({ ...item, id: { S: `${100 + index}` } })));

/** One spelling for each number, and one order for each map. */
function normal(item) {
  const of = ({ N, NS, L, M, ...other }) =>
    N ? { N: exact(N) } : NS ? { NS: NS.map(exact) } : L ? { L: L.map(of) } : M ? { M: normal(M) } : other;
  return Object.entries(item)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, typed]) => [key, of(typed)]);
}

async function exported(list, options) {
  const writer = await createItemWriter(options);
  try {
    await writer.write(list.slice(0, 2));
    await writer.write(list.slice(2));
    const { path, extension, items: count } = await writer.finish();
    expect(count).toBe(list.length);
    return fileOf(`export${extension}`, readFileSync(path));
  } finally {
    await writer.discard();
  }
}

async function expectEqual(file, list, options = {}) {
  const loaded = await load(file, options);
  expect(loaded.bad).toEqual([]);
  expect(loaded.items.map(normal)).toEqual(list.map(normal));
}

test.each([
  ['dynamodb-json', 'gzip'],
  ['jsonl', 'none'],
  ['parquet', 'gzip'],
])('items come back equal from %s', async (format, compression) => {
  await fc.assert(
    fc.property(items, async (list) => expectEqual(await exported(list, { format, compression }), list)),
    RUNS,
  );
  await expectEqual(await exported([], { format, compression }), []);
});

test('items come back equal from Ion', async () => {
  const escaped = (string) =>
    Array.from(string, (character) => `\\U${character.codePointAt(0).toString(16).padStart(8, '0')}`).join('');
  const scalars = {
    S: (string) => `"${escaped(string)}"`,
    N: (decimal) => decimal.replace('e', 'd'),
    B: (base64) => `{{${base64}}}`,
  };
  const struct = (map) =>
    `{${Object.entries(map)
      .map(([key, typed]) => `'${escaped(key)}':${ion(typed)}`)
      .join()}}`;
  const ion = (typed) => {
    const [[type, inner]] = Object.entries(typed);
    if (type in scalars) return scalars[type](inner);
    if (/^.S$/.test(type)) return `$dynamodb_${type}::[${inner.map(scalars[type[0]]).join()}]`;
    return type === 'M'
      ? struct(inner)
      : type === 'L'
        ? `[${inner.map(ion).join()}]`
        : type === 'NULL'
          ? 'null'
          : String(inner);
  };
  const fileFor = (list) => fileOf('a.ion', list.map((item) => `$ion_1_0 {Item:${struct(item)}}\n`).join(''));
  await fc.assert(
    fc.property(items, (list) => expectEqual(fileFor(list), list)),
    RUNS,
  );
});

const flatItems = fc
  .array(fc.record({ s: text.filter(Boolean), n: number, b: binary.filter(Boolean), t: fc.boolean() }), {
    minLength: 1,
    maxLength: 30,
    size: 'max',
  })
  .map((rows) => rows.map((row, index) => ({ id: `${100 + index}`, ...row })));
const asItem = ({ id, s, n, b, t }) => ({ id: { S: id }, s: { S: s }, n: { N: n }, b: { B: b }, t: { BOOL: t } });

test('typed cells come back equal from CSV, and are sized as finished items are', async () => {
  const columns = { n: 'number', b: 'binary', t: 'boolean' };
  const dialect = fc.tuple(fc.constantFrom(',', ';', '\t', '|'), fc.constantFrom('\n', '\r\n', '\r'));
  const property = fc.property(flatItems, dialect, async (rows, [delimiter, lineEnd]) => {
    const cell = (content) =>
      /^"|[\r\n]/.test(content) || content.includes(delimiter) ? `"${content.replaceAll('"', '""')}"` : content;
    const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((row) =>
      row.map(String).map(cell).join(delimiter),
    );
    const file = fileOf('a.csv', lines.join(lineEnd));
    await expectEqual(file, rows.map(asItem), { columns });
    const wire = await withPreparedItems([file], { columns }, keysOf(), undefined, readPart);
    expect(wire.map(({ bytes }) => bytes)).toEqual(wire.map(({ json }) => itemBytes(JSON.parse(json))));
  });
  await fc.assert(property, RUNS);
});

test('columns of one type come back equal from Parquet, and JSON keeps its digits through a relation', async () => {
  const property = fc.property(flatItems, items, async (rows, list) => {
    const short = rows.map((row) => asItem({ ...row, n: row.n.replace(/^(-?\d{1,30})\d*e.*/, '$1e-3') }));
    await expectEqual(await exported(short, { format: 'parquet' }), short);
    const wrapped = list.map(({ id, ...M }) => ({ id, v: { M } }));
    const { lines } = await rowsOf(await exported(wrapped, { format: 'jsonl' }));
    await expectEqual(fileOf('b.jsonl', lines.join('\n')), wrapped);
  });
  await fc.assert(property, RUNS);
});
