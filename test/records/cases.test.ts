import { expect, test } from 'vitest';
import { caseFile, fileOf, keysOf, load, rowsOf, strings } from './support.js';

test('cocktails.csv gives three items', async () => {
  const { items } = await load(caseFile('cocktails.csv'), {}, keysOf('cocktail_id:N'));
  expect(items).toHaveLength(3);
  expect(items[0]).toEqual({
    cocktail_id: { N: '1' },
    cocktail_name: { S: 'Caipirinha' },
    base_spirit: { S: 'Cachaca' },
  });
});

test('title-and-semicolons.csv keeps zeros and reads decimal commas', async () => {
  const file = caseFile('title-and-semicolons.csv');
  const options = { columns: { price: 'number' }, decimalSeparator: ',' };
  expect((await load(file, options)).items).toEqual([
    { ...strings({ id: '1', name: 'Café', zip: '00123' }), price: { N: '1.50' } },
    { ...strings({ id: '2', name: 'a;b', zip: '04567' }), price: { N: '1234.50' } },
  ]);
  expect((await rowsOf(file, options)).lines[1]).toBe('{"id":"2","name":"a;b","price":1234.5,"zip":"04567"}');
  expect((await rowsOf(file)).lines).toHaveLength(2);
  const { bad } = await load(file, { columns: { price: 'number' } });
  expect(bad.map(({ line, reason }) => [line, reason])).toEqual(
    [4, 5].map((line) => [line, expect.stringContaining('decimalSeparator')]),
  );
});

test('hash-row.csv has no comments, and its empty cells are left out', async () => {
  expect((await load(caseFile('hash-row.csv'))).items).toEqual(
    [{ id: '#2', name: 'b', x: 'c' }, { id: '1', name: 'a', x: 'b' }, { id: '3' }].map(strings),
  );
});

test('one-long-row.csv has one bad row', async () => {
  const { items, bad } = await load(caseFile('one-long-row.csv'));
  expect(items).toEqual(
    [
      { id: '1', name: 'a' },
      { id: '3', name: 'c' },
    ].map(strings),
  );
  expect(bad).toEqual([
    {
      file: 's3://bucket/one-long-row.csv',
      line: 3,
      reason: 'the row has 3 fields, the header (line 1) has 2',
      row: '2,b,extra',
    },
  ]);
});

test('mostly-long-rows.csv keeps line 1 as its header, with or without a key to look for', async () => {
  for (const read of [load, rowsOf]) {
    expect((await read(caseFile('mostly-long-rows.csv'))).bad.map(({ line }) => line)).toEqual([3, 4, 5]);
  }
});

test('windows-1252.csv needs its encoding', async () => {
  await expect(load(caseFile('windows-1252.csv'))).rejects.toThrow(/not UTF-8.*`encoding`/);
  expect((await load(caseFile('windows-1252.csv'), { encoding: 'windows-1252' })).items).toEqual([
    strings({ id: '1', name: 'café' }),
  ]);
});

test('exact-numbers.jsonl keeps every digit', async () => {
  const [big, d] = ['12345678901234567890123456789012345678', '0.1000000000000000055511'];
  expect((await load(caseFile('exact-numbers.jsonl'), {}, keysOf('id:N'))).items).toEqual([
    { id: { N: '1' }, big: { N: big }, d: { N: d }, n: { M: { a: { L: [{ N: '1' }, { S: 'x' }] } } } },
  ]);
  const { lines, types } = await rowsOf(caseFile('exact-numbers.jsonl'));
  expect(lines).toEqual([`{"id":1,"big":${big},"d":${d},"n":{"a":[1,"x"]}}`]);
  expect(types).toEqual({ id: 'BIGINT', big: 'DECIMAL(38,0)', d: 'DECIMAL(38,22)', n: 'JSON' });
});

test('Ion keys may be ints or decimals', async () => {
  const file = fileOf('a.ion', '$ion_1_0 {Item:{id:1}}\n$ion_1_0 {Item:{id:2.}}\n');
  expect((await load(file, {}, keysOf('id:N'))).items).toEqual([{ id: { N: '1' } }, { id: { N: '2' } }]);
});

test('of rows with one key the last wins, and is counted', async () => {
  const { items, counts } = await load(fileOf('a.csv', 'id,v\n1,a\n2,b\n1,c\n'));
  expect(items).toEqual(
    [
      { id: '1', v: 'c' },
      { id: '2', v: 'b' },
    ].map(strings),
  );
  expect(counts).toEqual({ rows: 3, items: 2, duplicates: 1, rejected: 0, writeUnits: 2 });
});
