import { expect, test } from 'vitest';
import { fileOf, keysOf, load, rowsOf, strings } from './support.js';

const TWO = [{ id: 'a' }, { id: 'b' }];

test.each([
  ['a.json', '[\n {"id": "a"},\n {"id": "b"}\n]', {}],
  ['a.json', '\ufeff{"id":"a"}\r\n\r\n{"id":"b"}', {}],
  ['a.jsonl', '{"id":"a"}\r{"id":"b"}\r', {}],
  ['a.jsonl', '[{"id":"a"},{"id":"b"}]', {}],
  ['a.jsonl', '{\n"id":"a"\n}\n{\n"id":"b"\n}', {}],
  ['a.json', '{"id":"a"}{"id":"b"}', {}],
  ['a.json', '{"x":"}\\"","n":-1,"r":{"s t":[{"id":"a"},{"id":"b"}]},"z":[{}]}', { rows: "$.r['s t'][*]" }],
  ['a.jsonl', '{"r":[{"id":"a"}]}\n{"r":[]}\n{"r":[{"id":"b"}]}', { rows: 'r' }],
  ['a.json', '{"g":[{"r":{"id":"a"}},{"r":{"id":"b"}}]}', { rows: '$.g[*].r' }],
  ['a.json', '{"Item":{"id":{"S":"a"}}}\n{"Item":{"id":{"S":"b"}}}\n', {}],
  ['a.json', '{"Items":[{"id":{"S":"a"}},{"id":{"S":"b"}}],"Count":2}', { rows: '$.Items' }],
  ['a.ion', "// }\n$ion_1_0 {Item:{id:\"a\"}} /* { */\n{ id:\n'''b''' }", {}],
])('%s %j', async (name, content, options) => {
  expect(await load(fileOf(name, content), options)).toMatchObject({ items: TWO.map(strings), bad: [] });
  expect((await rowsOf(fileOf(name, content), options)).lines).toEqual(TWO.map((row) => JSON.stringify(row)));
});

test.each([
  ['[{"id":"a"},\n{"id":"b"', {}, /line 2: the JSON that starts here never ends/],
  ['[{"id":"a"}', {}, /cut short/],
  ['[{"id":"a"} {"id":"b"}]', {}, /not valid/],
  ['{"records":{"Station":[]}}', { rows: '$.records.station[*]' }, /matches nothing.*"Station"/],
])('%j is refused', async (content, options, message) => {
  await expect(load(fileOf('a.json', content), options)).rejects.toThrow(message);
});

test('a broken line is one bad row', async () => {
  const file = fileOf('a.jsonl', '{"id":"a"}\n{"id":\n\n7\n{"id":"c","v":[NaN]}\n{"id":"b"}\n');
  for (const read of [load, rowsOf]) {
    const { bad, counts } = await read(file);
    expect(bad.map(({ line, row }) => [line, row])).toEqual([
      [2, '{"id":'],
      [4, '7'],
      [5, '{"id":"c","v":[NaN]}'],
    ]);
    expect(counts.rows).toBe(5);
  }
});

test('a broken Ion item does not hide those after it', async () => {
  const lines = ['{Item:{id:"a",s:"}{",b:{{aGk=}}}}', '{Item:{id:"x",}', '{Item:{id:"y" v}}', '{Item:{id:"b"}}'];
  const { items, bad } = await load(fileOf('a.ion', lines.map((line) => `$ion_1_0 ${line}\n`).join('')));
  expect(items).toEqual([{ ...strings({ id: 'a', s: '}{' }), b: { B: 'aGk=' } }, strings({ id: 'b' })]);
  expect(bad.map(({ line }) => line)).toEqual([2, 3]);
});

test('`format` overrides the shape', async () => {
  const file = fileOf('a.json', '{"v":{"S":"x"}}');
  expect((await rowsOf(file)).lines).toEqual(['{"v":"x"}']);
  expect((await rowsOf(file, { format: 'json' })).lines).toEqual(['{"v":{"S":"x"}}']);
});

test('what DynamoDB would refuse is a bad row', async () => {
  const nested = (levels) => `${'['.repeat(levels)}1${']'.repeat(levels)}`;
  const cases = {
    '"id":1': /type S, but the value is a number.*`columns`/,
    '"v":1': /key is missing/,
    '"id":""': /key is empty/,
    [`"id":"${'é'.repeat(1025)}"`]: /longer than 2048/,
    '"id":"a","g":"1"': /type N, but the value is a string/,
    '"id":"a","g":null': /type N, but the value is null/,
    '"id":"a","h":""': /index's key is empty/,
    [`"id":"a","h":"${'x'.repeat(1025)}"`]: /longer than 1024/,
    '"id":"a","v":[1e126]': /does not fit/,
    [`"id":"a","v":${nested(32)}`]: /more than 32 levels/,
    [`"id":"a","v":${nested(5000)}`]: /more than 128 levels/,
    '"id":"a","":1': /empty name/,
    '"id":"a","v":1,"v":2': /two fields are named "v"/,
    '"id":"a","v":"\\ud800"': /broken escape/,
    '"id":"a","v":{"$dynamodb_NS":[1,1.0]}': /member twice/,
    [`"id":"a","v":"${'x'.repeat(409_597)}"`]: /409601 bytes/,
  };
  const good = [`"id":"b","v":${nested(31)}`, `"id":"c","v":"${'x'.repeat(409_596)}"`];
  const indexKeys = [
    { name: 'g', type: 'N', role: 'partition' },
    { name: 'h', type: 'S', role: 'sort' },
  ];
  const file = fileOf('a.jsonl', [...good, ...Object.keys(cases)].map((text) => `{${text}}\n`).join(''));
  const { bad, counts } = await load(file, {}, { ...keysOf(), indexKeys });
  expect(bad.map(({ reason }) => reason)).toEqual(
    Object.values(cases).map((pattern) => expect.stringMatching(pattern)),
  );
  expect(counts).toMatchObject({ items: 2, writeUnits: 401 });
});

test('rules reach nested fields, and a plain rename keeps the type', async () => {
  const file = fileOf('a.jsonl', '{"k":7,"g":{"c":[{"x":1.5},{"x":"2"}]},"a.b":true,"t":null,"p":1.5}\n');
  const mapping = [
    { source_field: 'k', target_field: 'id', transform: 'cast_string' },
    { source_field: 'g.c[0].x', target_field: 'x' },
    { source_field: '$.g.c[1].x', target_field: 'y', transform: 'cast_int' },
    { source_field: 'a.b', target_field: 'b' },
    { source_field: 't', transform: 'default(0)' },
    { source_field: 'p', transform: 'cast_decimal(3,1)' },
  ];
  const options = { mapping, decimalSeparator: ',' };
  expect((await load(file, options)).items).toEqual([
    { id: { S: '7' }, x: { N: '1.5' }, y: { N: '2' }, b: { BOOL: true }, t: { N: '0' }, p: { N: '1.5' } },
  ]);
  expect((await rowsOf(file, options)).lines).toEqual(['{"id":"7","x":1.5,"y":2,"b":true,"t":0,"p":1.5}']);
});

test('a relation types JSON fields by all their values, in all files', async () => {
  const files = [
    fileOf(
      'a.jsonl',
      '{"s":"007","n":1,"m":1,"b":true,"tiny":1e-400,"o":{"d":[0.12345678901234567890,"1234567890123456.7"]}}\n',
    ),
    fileOf('b.csv', 's,extra\né,y\n'),
    fileOf('c.json', '[{"s":"a\\"é😀","n":2.5e-3,"m":"1","b":null}]'),
  ];
  const { types, lines } = await rowsOf(files);
  expect(types).toEqual({
    s: 'VARCHAR',
    extra: 'VARCHAR',
    n: 'DECIMAL(18,4)',
    m: 'JSON',
    b: 'BOOLEAN',
    tiny: 'NUMBER',
    o: 'JSON',
  });
  expect(lines[0]).toContain('"tiny":1e-400,"o":{"d":[0.12345678901234567890,"1234567890123456.7"]}');
  expect(lines.map((line) => JSON.parse(line).s)).toEqual(['007', 'é', 'a"é😀']);
  await expect(rowsOf(fileOf('a.jsonl', '{"a":1,"A":2}'))).rejects.toThrow(/only in letter case/);
});

test('a number that a double would change is kept, wherever in its row it stands', async () => {
  const numbers = ['9007199254740993', '0.10000000000000000001', '1.5e-400', '2E-320', '-123456789.12345678901'];
  const rows = numbers.flatMap((number) =>
    Array.from({ length: 8 }, (_, shift) => `{"pad":"${'x'.repeat(shift)}","n":[${number}]}`),
  );
  expect((await rowsOf(fileOf('a.jsonl', rows.join('\n')))).lines).toEqual(rows);
});

test.each(['NaN', '-Infinity', 'inf', '-nan', '[1,Infinity]'])('%s is no JSON number', async (value) => {
  const { lines, bad } = await rowsOf(fileOf('a.jsonl', `{"n":-1}\n{"n":${value}}\n{"n":"NaN"}`));
  expect([lines, bad.map(({ line }) => line)]).toEqual([['{"n":-1}', '{"n":"NaN"}'], [2]]);
});
