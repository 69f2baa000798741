import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { redshiftTypeName } from '../../src/operations/redshift-types.js';
import { inferType } from '../../src/operations/warehouse-columns.js';
import { writeParts } from '../../src/records/warehouse/parts.js';
import { profileFields } from '../../src/records/warehouse/profile.js';

const fileOf = (name, text) => ({
  url: `s3://bucket/${name}`,
  etag: name,
  size: Buffer.byteLength(text),
  open: async () => Readable.from([Buffer.from(text)]),
});

async function staged(files, options, columns) {
  const rows = [];
  const layout = { columns, binary: 'hex', compression: 'none', maxRowBytes: 2 ** 20, firstOrder: 0 };
  await writeParts(files, options, layout, undefined, async ({ path, badRows }) => {
    const lines = (await readFile(path, 'utf8')).split('\n').filter(Boolean);
    rows.push(...lines.map((line) => JSON.parse(line).v), ...badRows.first.map(({ reason }) => new Error(reason)));
  });
  return rows;
}

/** The type that the field `v` gets, and its staged values. */
async function inferred(files, options = {}) {
  const columns = (await profileFields(files, options, [])).map((found) => ({
    name: found.name,
    type: inferType(found),
  }));
  const { type } = columns.find(({ name }) => name === 'v');
  return [redshiftTypeName(type), await staged(files, options, columns)];
}

const TEXT = 'VARCHAR(256)';

test.each([
  [['1', '-2', ''], {}, 'BIGINT', ['1', '-2', null]],
  [['1', '007'], {}, TEXT],
  [['0E8', '1E5'], {}, TEXT],
  [['+4930', '1'], {}, TEXT],
  [['1,234'], {}, TEXT],
  [['9'.repeat(39)], {}, TEXT],
  [['03/04/2024'], {}, TEXT],
  [['2024-02-30'], {}, TEXT],
  [['true', '1'], {}, TEXT],
  [['12.0', '13.0'], {}, 'DECIMAL(38,9)'],
  [['1.5e-3', '2'], {}, 'DECIMAL(38,9)', ['0.0015', '2']],
  [['1.234,5', '0,5'], { decimalSeparator: ',' }, 'DECIMAL(38,9)', ['1234.5', '0.5']],
  [['03/04/2024'], { dateFormat: 'dd/MM/yyyy' }, 'DATE', ['2024-04-03']],
  [['12'], { columns: { v: 'string' } }, TEXT],
  [['[1]'], { columns: { v: 'json' } }, 'SUPER', [[1]]],
])('CSV cells %j with %j are %s', async (cells, options, type, values = cells) => {
  const csv = `id,v\n${cells.map((cell) => `1,"${cell}"\n`).join('')}`;
  expect(await inferred([fileOf('in.csv', csv)], options)).toEqual([type, values]);
});

test.each([
  [['"12"', '"2024-01-31"'], TEXT, ['12', '2024-01-31']],
  [['3.5', '"-99"', 'true'], TEXT, ['3.5', '-99', 'true']],
  [['9007199254740993', 'null'], 'BIGINT', ['9007199254740993', null]],
  [['"a"', '{"b":1}', '2'], 'SUPER', ['a', { b: 1 }, 2]],
])('JSON values %j, each in a file of its own, are %s', async (values, type, expected) => {
  const files = values.map((value, index) => fileOf(`${index}.jsonl`, `{"v":${value}}`));
  expect(await inferred(files)).toEqual([type, expected]);
});

test.each([
  [{ kind: 'decimal', precision: 2, scale: 2 }, ['0.120', '-0.5'], ['1', '0.125']],
  [{ kind: 'decimal', precision: 2, scale: 0 }, ['99', '1.0'], ['100', '1.5']],
  [{ kind: 'text', maxBytes: 2 }, ['é', '""'], ['éa']],
])('%j takes %j and refuses %j', async (type, good, bad) => {
  const lines = [...good, ...bad].map((v) => JSON.stringify({ v })).join('\n');
  const rows = await staged([fileOf('in.jsonl', lines)], {}, [{ name: 'v', type }]);
  expect(rows).toEqual([...good, ...bad.map(() => expect.any(Error))]);
});
