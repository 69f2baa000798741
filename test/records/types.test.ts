import { expect, test } from 'vitest';
import { z } from 'zod';
import { readerFields } from '../../src/operations/records.js';
import { fileOf, load, rowsOf } from './support.js';

const csvOf = (texts, delimiter = ',') =>
  fileOf(
    'a.csv',
    `id${delimiter}v\n${texts.map((text, at) => `${100 + at}${delimiter}"${text.replaceAll('"', '""')}"\n`).join('')}`,
  );

/** Each text's attribute, or the reason why its row is bad. */
async function outcomes(texts, options, delimiter?) {
  const { items, bad } = await load(csvOf(texts, delimiter), options);
  return texts.map(
    (_, at) => bad.find(({ line }) => line === at + 2)?.reason ?? items.find(({ id }) => id.S === `${100 + at}`).v,
  );
}

async function check(options, cases, delimiter?) {
  const found = await outcomes(Object.keys(cases), options, delimiter);
  const expected = Object.entries(cases).map(([text, value]) => [
    text,
    value instanceof RegExp ? expect.stringMatching(value) : value,
  ]);
  expect(Object.keys(cases).map((text, at) => [text, found[at]])).toEqual(expected);
}

const typed = (v, options = {}) => ({ columns: { v }, ...options });
const rule = (transform) => ({ mapping: [{ source_field: 'id' }, { source_field: 'v', transform }] });
const N = (text) => ({ N: text });
const S = (text) => ({ S: text });

test('numbers', async () => {
  await check(typed('number'), {
    ' +007.50 ': N('7.50'),
    '.5': N('0.5'),
    '5.': N('5'),
    '1.23E+40': N(`123${'0'.repeat(38)}`),
    '-15e-3': N('-0.015'),
    '1,234.5': N('1234.5'),
    '1,234,567': N('1234567'),
    '1 234': N('1234'),
    '1.234': N('1.234'),
    ' ': undefined,
    ['9'.repeat(38)]: N('9'.repeat(38)),
    ['9'.repeat(39)]: /38 digits/,
    '1e126': /1E\+126/,
    '1e-131': /1E-130/,
    '1e-130': N(`0.${'0'.repeat(129)}1`),
    '1,234': /ambiguous.*decimalSeparator/,
    '1,5': /decimalSeparator/,
    '1.234,5': /decimalSeparator/,
    NaN: /not a number/,
    '0x10': /not a number/,
    '1_0': /not a number/,
    '1e999999999': /not a number/,
    $5: /"\$5" is not a number/,
  });
  await check(typed('number', { decimalSeparator: ',' }), {
    '1.234': N('1234'),
    '1,234': N('1.234'),
    '1.5': /not a number/,
  });
  await check(typed('number', { decimalSeparator: '.' }), {
    '1.234': N('1.234'),
    '1,234': N('1234'),
    '1,5': /not a number/,
  });
  await check(typed('number'), { '1.234': /decimalSeparator/, '1.5': N('1.5'), '0.234': N('0.234') }, ';');
});

test('booleans and binary', async () => {
  await check(typed('boolean'), {
    TRUE: { BOOL: true },
    ' no': { BOOL: false },
    0: { BOOL: false },
    2: /not true, false/,
  });
  await check(typed('binary'), { 'aGk=': { B: 'aGk=' }, hi: /not base64/ });
});

test('dates and times', async () => {
  const day = S('2024-03-04');
  await check(typed('date'), {
    '2024-03-04': day,
    '2024/3/4': day,
    '04.03.2024': day,
    '4 Mar 2024': day,
    'March 4, 2024': day,
    '2024-03-04 00:00:00': day,
    '03/04/2024': /which part is the day.*dateFormat/,
    '2024-02-30': /not a date/,
    '2024-03-04 10:00': /not a date/,
    '04.03.24': /dateFormat/,
    epoch: /not a date/,
    45355: /not a date/,
  });
  await check(typed('date', { dateFormat: 'dd/MM/yy' }), {
    '04/03/24': day,
    '04/03/99': S('2099-03-04'),
    '4/3/24': /dd\/MM\/yy/,
  });
  await check(typed('timestamp'), {
    '2024-03-04T05:06:07Z': S('2024-03-04T05:06:07.000Z'),
    '2024-03-04 05:06+02:00': S('2024-03-04T03:06:00.000Z'),
    '2024-03-04 05:06:07.123456000 UTC': S('2024-03-04T05:06:07.123456Z'),
    '2024-03-04 05:06:07 -0130': S('2024-03-04T06:36:07.000Z'),
    '2024-03-04 05:06:07.1234567': /finer than a microsecond/,
    '2024-03-04T05:06:07+08:00': S('2024-03-03T21:06:07.000Z'),
    '2024-03-04 25:00:00': /not a timestamp/,
  });
  await check(rule("to_timestamp('d MMM yyyy'T'h:mm:ss.SSS aXXX')"), {
    '4 Mar 2024T1:02:03.5 PMZ': S('2024-03-04T13:02:03.500Z'),
    '4 Mar 2024T1:02:03.005 AM+01:00': S('2024-03-04T00:02:03.005Z'),
  });
  await check(rule("to_date('yyyy-MM-dd')"), {
    '2024-03-04': day,
    '2024-3-4': /pattern/,
    '2023-02-29': /pattern/,
    '2024- 3-04': /pattern/,
  });
  await check(rule("to_date('yyyy-DDD')"), { '2024-064': day, '2023-366': /pattern/ });
  await check(rule(`to_date("yyyy-MM-dd'T'HH:mmXXX")`), { '2024-03-04T12:00+02:00': day });
});

test('JSON and sets', async () => {
  await check(typed('json'), {
    '{"a":[1.10,null]}': { M: { a: { L: [N('1.10'), { NULL: true }] } } },
    '{a}': /not valid/,
  });
  await check(typed('stringSet'), {
    '["a,b","c"]': { SS: ['a,b', 'c'] },
    'a, b,a': { SS: ['a', 'b'] },
    '[]': /empty/,
    'a|b': /not a set/,
    '[1]': /not a set/,
  });
  await check(typed('numberSet'), { '[1,2.5]': { NS: ['1', '2.5'] }, '1.0,1': { NS: ['1'] }, '1,x': /not a number/ });
  const { lines, bad } = await rowsOf(csvOf(['["a"]', 'a, b', '[1]', 'a|b']), typed('stringSet'));
  expect(lines.map((line) => JSON.parse(line).v)).toEqual([['a'], ['a', 'b']]);
  expect(bad).toHaveLength(2);
});

test('mapping rules', async () => {
  await check(rule('cast_int'), {
    ' 7 ': N('7'),
    '7.0': N('7'),
    '1e3': N('1000'),
    1.7: /whole number of 32 bits/,
    2147483648: /32 bits/,
    '-2147483648': N('-2147483648'),
  });
  await check(rule('cast_long'), { '9007199254740993': N('9007199254740993'), '9223372036854775808': /64 bits/ });
  await check(rule('cast_decimal(4,2)'), {
    1.5: N('1.50'),
    '1.500': N('1.50'),
    1.505: /without rounding/,
    100: /decimal\(4,2\)/,
  });
  await check(rule('cast_decimal(2,2)'), { '-0.5': N('-0.50') });
  await check(rule('cast_double'), { 0.1: N('0.1'), '1e21': N(`1${'0'.repeat(21)}`), '1e309': /fits a double/ });
  await check(rule("trim | uppercase | default('a|b')"), { ' straße ': S('STRASSE'), ' ': S('a|b'), '': S('a|b') });
  await check(rule(['cast_int', 'default(0)']), { '': N('0'), x: /"x" is not a whole number/ });
  await check(rule('cast_int | default(none)'), { 1: N('1'), '': /"none" is not a whole number/ });
});

test('only the mapped fields come out, in order, and `columns` types them', async () => {
  const mapping = [
    { source_field: 'b', target_field: 'id' },
    { source_field: 'a', target_field: 'n' },
    { source_field: 'z', transform: 'default(null)' },
  ];
  const file = fileOf('a.csv', 'a,b,c\n1,2,3\n');
  expect((await load(file, { mapping, columns: { n: 'number' } })).items).toEqual([{ id: S('2'), n: N('1') }]);
  expect((await rowsOf(file, { mapping, columns: { n: 'number' } })).lines).toEqual(['{"id":"2","n":1,"z":null}']);
  await expect(load(file, { mapping: mapping.slice(1) })).rejects.toThrow(/`mapping` makes no key column "id"/);
});

test.each([
  ['cast_integer', /unknown rule "cast_integer".*cast_int/],
  ['constructor', /unknown rule/],
  ['trim lowercase', /cannot read/],
  ["to_date('YYYY-MM-DD')", /has "YYYY"/],
  ["to_date('yyyy-mm-dd')", /the month is MM/],
  ["to_date('yyyy-MM-DD')", /the day of the month is dd/],
  ['cast_decimal(39,2)', /precision/],
  ['default', /takes a value/],
])('the rule %s is refused with the input', (transform, message) => {
  expect(z.strictObject(readerFields).safeParse(rule(transform)).error.issues[0].message).toMatch(message);
});
