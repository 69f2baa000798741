import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fileOf, keysOf, load, rowsOf, strings } from './support.js';

const CLEAN = 'id,name\n1,"a,b"\n2,é\n';
const ITEMS = [
  { id: '1', name: 'a,b' },
  { id: '2', name: 'é' },
];

describe('a file as people save it', () => {
  test.each([
    ['a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['mixed line ends and no last one', 'id,name\r\n1,"a,b"\r2,é'],
    ['semicolons', 'id;name\n1;a,b\n2;é\n'],
    ['tabs', 'id\tname\n1\ta,b\n2\té\n'],
    ['bars', 'id|name\n1|a,b\n2|é\n'],
    ['a sep= line', 'sep=:\nid:name\n1:a,b\n2:é\n'],
    ['a title', `Report\n${CLEAN}`],
    ['a padded title', `Report,\n,\n${CLEAN}`],
    ['a title with a comma', 'Report, March\nid;name\n1;a,b\n2;é\n'],
    ['empty rows', '\nid,name\n\n1,"a,b"\n,\n  \n"",""\n2,é\n\n'],
    ['a delimiter at the end of each row', 'id,name,\n1,"a,b",\n2,é,\n'],
    ['spaces in the header', CLEAN.replace('id,name', ' id , name')],
    ['a space after each comma', 'id, "name"\n1, "a,b"\n2, é\n'],
    ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
    ['gzip in two members', Buffer.concat([gzipSync(CLEAN.slice(0, 9)), gzipSync(CLEAN.slice(9))])],
  ])('%s', async (_, content) => {
    expect(await load(fileOf('A.CSV', content, 3))).toMatchObject({ items: ITEMS.map(strings), bad: [] });
    expect((await rowsOf(fileOf('A.CSV', content))).lines.map((line) => JSON.parse(line))).toEqual(ITEMS);
  });

  test('a header is matched to the key and the columns whatever its case', async () => {
    const { items } = await load(fileOf('a.csv', 'ID,Unit Price,Other\n1,2,x\n'), {
      columns: { unit_price: 'number' },
    });
    expect(items).toEqual([{ id: { S: '1' }, unit_price: { N: '2' }, Other: { S: 'x' } }]);
  });
});

test.each([
  ['id,a,a\n1,2,3\n', {}, /two columns are named "a".*`header`/],
  ['ID,Id\n1,2\n', {}, /two columns are named "id"/],
  ['key,a\n1,2\nid,3\n4,5\n', {}, /no key column "id". It has "key", "a"/],
  ['id,a\n1,2\n', { columns: { b: 'number' } }, /no column "b", which `columns` names/],
  ['id,a\n1,2\n3,"x\n4,y\n', {}, /line 3: a quote is never closed/],
  ['id,a\n1,2\n', { encoding: 'klingon' }, /`encoding` "klingon" is unknown/],
  ['id,a\n1,2\n', { compression: 'gzip' }, /`compression` is gzip/],
  [gzipSync('id,a\n1,2\n').subarray(0, 20), {}, /gzip data is damaged or cut short/],
  ['PK\x03\x04abc', {}, /Excel workbook/],
])('%j is refused', async (content, options, message) => {
  await expect(load(fileOf('a.csv', content), options)).rejects.toThrow(message);
});

test.each([
  ['1,x\n', { header: ['id', 'v'] }, 'x'],
  ['a,a\n1,x\n', { header: ['id', 'v'], skipRows: 1 }, 'x'],
  ['id,v\nid,w\nid,v\n1,x\n', { headerLine: 3 }, 'x'],
  ["id,v\n1,'a,''b'' \"c\"'\n", { quote: "'" }, `a,'b' "c"`],
  ['id,v\n1,"a\n', { quote: 'none' }, '"a'],
  ['id,v\n1,"a\\"b\\\\"\n', { escape: '\\' }, 'a"b\\'],
  ['id,v\n1,a\\,b\n', { escape: '\\' }, 'a,b'],
  ['id,v\n1,5" pipe\n', {}, '5" pipe'],
  ['id,v\n1, "a" \n', {}, ' "a" '],
  ['id v\n1 "a b"\n', { delimiter: ' ' }, 'a b'],
  ['id\tv\n1\ta;b,c\n', { delimiter: 'tab' }, 'a;b,c'],
  [Buffer.from('id,v\n1,\x80\n', 'latin1'), { encoding: 'windows-1252' }, '€'],
])('%j with %j', async (content, options, v) => {
  expect(await load(fileOf('a.csv', content), options)).toMatchObject({ items: [strings({ id: '1', v })], bad: [] });
});

test('bad rows have their true lines, in order, across files', async () => {
  const files = [fileOf('a.csv', 'id,n\n1,"2\n"\n\n2,"x,y"\n3\n,4\n5,"6"7\n'), fileOf('b.csv', 'n;id\r\nz;9\r\n')];
  const { bad, counts } = await load(files, { columns: { n: 'number' } });
  expect(bad.map(({ file, line, column, row }) => [file.slice(-5), line, column, row])).toEqual([
    ['a.csv', 5, 'n', '2,"x,y"'],
    ['a.csv', 6, undefined, '3'],
    ['a.csv', 7, 'id', ',4'],
    ['a.csv', 8, undefined, '5,"6"7'],
    ['b.csv', 2, 'n', 'z;9'],
  ]);
  expect(counts).toMatchObject({ rows: 6, items: 1, rejected: 5 });
});

test('a value under no name is not dropped', async () => {
  expect((await load(fileOf('a.csv', ',id\n7,1\n'))).bad[0].reason).toMatch(/column 1 has a value and no name/);
  expect((await rowsOf(fileOf('a.csv', ',id\n7,1\n8,2\n9,3\n'))).bad).toHaveLength(3);
});

test('a one-column file loses no row to a title', async () => {
  const { lines, bad } = await rowsOf(fileOf('a.csv', 'name\nAnn\nBo;b\nLee, Jo\n'));
  expect([lines.length, bad.length]).toEqual([2, 1]);
});

test('empty files and lone headers have no rows', async () => {
  const files = [fileOf('a.csv', ''), fileOf('b.csv', 'id,v\n'), fileOf('c.csv', '\n'), fileOf('d.json', ' ')];
  expect((await load(files)).counts.rows).toBe(0);
  expect(await rowsOf(files)).toMatchObject({ lines: [], types: { id: 'VARCHAR', v: 'VARCHAR' } });
});

test('names and values stay text in SQL', async () => {
  const name = `it's "x"); --\\`;
  const file = fileOf("it's.csv", `id,"${name.replaceAll('"', '""')}",__proto__,_at\n1,'); --,p,q\n`);
  const expected = [
    ['id', '1'],
    [name, "'); --"],
    ['__proto__', 'p'],
    ['_at', 'q'],
  ];
  expect(Object.entries((await load(file)).items[0])).toEqual(expected.map(([key, S]) => [key, { S }]));
  expect(Object.entries(JSON.parse((await rowsOf(file)).lines[0]))).toEqual(expected);
});

test('rows and characters survive the edges of chunks', async () => {
  const value = (index) => `${'é😀'.repeat(index % 50)}\r\n"${index}`;
  const rows = Array.from({ length: 20_000 }, (_, index) => `${index},"${value(index).replaceAll('"', '""')}"\r\n`);
  const { items, bad } = await load(fileOf('a.csv', `id,v\r\n${rows.join('')}x\r\n`, 70_001), {}, keysOf('id:N'));
  expect(items.filter(({ id, v }) => v.S === value(Number(id.N)))).toHaveLength(20_000);
  expect(bad).toMatchObject([{ line: 40_002 }]);
});

test('a file of a thousand columns loads', async () => {
  const names = Array.from({ length: 1000 }, (_, index) => (index ? `c${index}` : 'id'));
  const file = fileOf('a.csv', `${names.join()}\n${names.join().toUpperCase()}\n`);
  expect(Object.keys((await load(file)).items[0])).toHaveLength(1000);
  expect(Object.keys((await rowsOf(file)).types)).toHaveLength(1000);
});
