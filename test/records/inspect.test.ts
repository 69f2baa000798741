import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { formatOfName, inspectFile, previewItems } from '../../src/records/index.js';
import { duckDbFile, fileOf, keysOf, load, rowsOf } from './support.js';

const inspect = (name, content, options = {}) => inspectFile(fileOf(name, content), options, keysOf());

test('names tell formats', () => {
  expect(
    ['a.b.CSV.GZ', 'a.ndjson.zst', 'a.gz.parquet', 'a.gz', 'csv'].map((name) => Object.values(formatOfName(name))),
  ).toEqual([
    ['csv', 'gzip'],
    ['jsonl', 'zstd'],
    ['parquet', 'none'],
    [undefined, 'gzip'],
    [undefined, 'none'],
  ]);
});

test.each([
  ['a.csv', 'id;v\r\n1;"a""b"\r\n2\r\n', {}, { inputFormat: 'CSV', compression: 'NONE', delimiter: ';' }],
  [
    'a.csv',
    '1,2\n',
    { header: ['id', 'v'] },
    { inputFormat: 'CSV', compression: 'NONE', delimiter: ',', headerList: ['id', 'v'] },
  ],
  ['a.json.gz', gzipSync('{"Item":{"id":{"S":"1"}}}\n{\n'), {}, { inputFormat: 'DYNAMODB_JSON', compression: 'GZIP' }],
  [
    'a.ion',
    '$ion_1_0 {Item:{id:"a",n:1.}}\n$ion_1_0 {Item:{id:"b"}}\n',
    {},
    { inputFormat: 'ION', compression: 'NONE' },
  ],
])('ImportTable can read %s %#', async (name, content, options, native) => {
  expect((await inspect(name, content, options)).native).toEqual(native);
});

test.each([
  ['a.csv', '\ufeffid\n1\n', {}, /byte order mark/],
  ['a.csv', 'Title\nid,v\n1,2\n', {}, /first line/],
  ['a.csv', 'ID,v\n1,2\n', {}, /not spelt/],
  ['a.csv', 'id,v\n1,2\n\n', {}, /empty rows/],
  ['a.csv', 'id,v\n1,5"\n', {}, /quote inside/],
  ['a.csv', 'id,v\n1,""\n', {}, /quoted empty/],
  ['a.csv', 'id,v\n1,2\n', { columns: { v: 'number' } }, /`columns`/],
  ['a.csv', '', {}, /no rows/],
  ['a.json', '{"id":"1"}', {}, /plain JSON/],
  ['a.json', '{\n"Item":{"id":{"S":"1"}}}', {}, /to a line/],
  ['a.json', '{"id":{"S":"1"}}', {}, /to a line/],
  ['a.ion', '$ion_1_0 {Item:{id:"a",n:1}}', {}, /Ion int.*decimals/],
])('ImportTable would misread %s %j', async (name, content, options, reason) => {
  expect((await inspect(name, content, options)).stagingReason).toMatch(reason);
});

test.each([
  ['a.json', '{"records":{"Station":[{"id":"1"}]}}', {}, /no key column "id".*\$\.records\.Station\[\*\]/],
  [
    'a.jsonl',
    '{"id":"1"}',
    { mapping: [{ source_field: 'id' }, { source_field: 'a.b' }] },
    /no column "a.b".*default\(null\)/,
  ],
  ['a.json', '{"Item":{"id":{"S":"1"}},"ConditionExpression":"x"}', {}, /"ConditionExpression" beside Item/],
  ['a.ion', '{Item:{id:"1"},If:"x"}', {}, /"If" beside Item/],
  ['a.json', 'id,v\n1,2\n', {}, /line 1: the JSON is not valid/],
  ['a.parquet', 'id,v\n1,2\n', {}, /not a readable Parquet file/],
  ['a.dat', 'id\n1\n', {}, /Set `format`/],
  ['a.csv', 'id\n1\n', { columns: { id: 'number' } }, /key of type S/],
])('%s %j is refused from its head', async (name, content, options, message) => {
  await expect(inspect(name, content, options)).rejects.toThrow(message);
});

test.each([
  ['a.csv', 'FORMAT csv'],
  ['a.jsonl.gz', 'FORMAT json, COMPRESSION gzip'],
  ['a.parquet', 'FORMAT parquet, ROW_GROUP_SIZE 20000'],
])('a preview of %s reads only its head', async (name, options) => {
  const query = 'SELECT (100000 + range)::VARCHAR AS id, sha256(range::VARCHAR) AS v FROM range(300000)';
  const file = await duckDbFile(name, query, options);
  const { items, estimatedRows, estimatedWriteUnits } = await previewItems(file, {}, keysOf());
  expect(items.map(({ id }) => id.S)).toEqual(['100000', '100001', '100002', '100003', '100004']);
  expect(Math.abs(estimatedRows / 300_000 - 1)).toBeLessThan(0.15);
  expect(estimatedWriteUnits).toBe(estimatedRows);
  expect(file.bytesServed).toBeLessThan(file.size / 3);
});

test('Parquet keeps its types, takes rules, and names what cannot be stored', async () => {
  const query = `SELECT 'a' AS id, 0.5::DECIMAL(2,2) AS d, 1.1::FLOAT AS f, DATE '2024-03-04' AS day, 'hi'::BLOB AS b,
    TIMESTAMP_NS '1969-12-31 23:59:59.123456789' AS t, {x: [18446744073709551615::UBIGINT]} AS s, NULL::INTEGER AS nothing`;
  const file = await duckDbFile('a.parquet', query, 'FORMAT parquet');
  const big = { N: '18446744073709551615' };
  expect((await load(file)).items).toEqual([
    {
      id: { S: 'a' },
      d: { N: '0.50' },
      f: { N: '1.1' },
      day: { S: '2024-03-04' },
      b: { B: 'aGk=' },
      t: { S: '1969-12-31T23:59:59.123456789Z' },
      s: { M: { x: { L: [big] } } },
    },
  ]);
  const mapping = [
    { source_field: 'id' },
    { source_field: 's.x[0]', target_field: 'x' },
    { source_field: 'b', transform: 'cast_string' },
    { source_field: 'nothing', transform: 'default(3)' },
  ];
  expect((await load(file, { mapping })).items).toEqual([
    { id: { S: 'a' }, x: big, b: { S: 'hi' }, nothing: { N: '3' } },
  ]);
  expect((await rowsOf(file, { mapping })).lines).toEqual([`{"id":"a","x":${big.N},"b":"hi","nothing":3}`]);
  await expect(inspectFile(file, {}, keysOf('key'))).rejects.toThrow(/no key column "key"/);
  const notFinite = await duckDbFile('b.parquet', "SELECT 'a' AS id, 'nan'::DOUBLE AS v", 'FORMAT parquet');
  expect((await load(notFinite)).bad).toMatchObject([{ line: 1, column: 'v', reason: '"NaN" is not a number' }]);
});
