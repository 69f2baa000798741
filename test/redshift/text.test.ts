import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkInput } from '../../src/operations/catalogue.js';
import { parseOptions } from '../../src/operations/redshift-options.js';
import { prepareScript } from '../../src/operations/redshift-script.js';
import { quoteLiteral, quoteName, tokenize } from '../../src/operations/redshift-text.js';
import { stringValue } from '../stand-ins/redshift/dialect.js';

test.each([
  ['\ufeffSELECT 1;\r\n\r\nSELECT 2;;', ['SELECT 1', 'SELECT 2']],
  [`SELECT ';', "a;""b", 'it''s;', 'x\\';'; SELECT 2`, [`SELECT ';', "a;""b", 'it''s;', 'x\\';'`, 'SELECT 2']],
  ["/* a; /* it's; */ b; */ SELECT 1 -- c;'\n; -- end", ['SELECT 1']],
  [
    'CREATE PROCEDURE p() AS $b$ BEGIN; $$;$$ END; $b$; CALL p()',
    ['CREATE PROCEDURE p() AS $b$ BEGIN; $$;$$ END; $b$', 'CALL p()'],
  ],
  ['SELECT a$b$c, 1::int; SELECT a$b$d', ['SELECT a$b$c, 1::int', 'SELECT a$b$d']],
])('splits %j', (sql, statements) => {
  expect(prepareScript({ sql, autocommit: false }).statements).toEqual(statements);
});

test.each([
  [{ sql: "SELECT 1;\nSELECT 'C:\\'" }, 'opens on line 2 never closes'],
  [{ sql: `SELECT '${'a'.repeat(90_000)}` }, 'never closes'],
  [{ sql: 'SELECT $$ a' }, 'never closes'],
  [{ sql: ' -- nothing' }, 'holds no statement'],
  [{ sql: 'SELECT 1;'.repeat(41) }, '41 statements'],
  [{ sql: `SELECT '${'é'.repeat(50_000)}'` }, '100 KB'],
  [{ sql: 'SELECT :a' }, 'uses :a'],
  [{ sql: "SELECT ':a'", parameters: { a: 1 } }, 'never uses the parameter :a'],
  [{ sql: 'SELECT 1', checkEvery: '0s' }, 'longer than zero'],
])('refuses bad SQL, case %#', (input, message) => {
  expect(() => checkInput('runRedshiftSql', input)).toThrow(message);
});

test('any text, quoted, is one token with that value', async () => {
  const text = fc.string({ unit: fc.constantFrom(...`'"\\;$-/*:\n at`.split('')), minLength: 1 });
  await fc.assert(
    fc.property(text, (value) => {
      expect([tokenize(quoteLiteral(value)).length, tokenize(quoteName(value)).length]).toEqual([1, 1]);
      expect(stringValue(quoteLiteral(value))).toBe(value);
    }),
    { seed: 5 },
  );
});

test('options stay options', () => {
  expect(parseOptions(["delimiter ';' -- ours", 'IGNOREHEADER 1']).sql).toBe("delimiter ';' IGNOREHEADER 1");
  expect(() => parseOptions('CSV; SELECT 1')).toThrow('has no place');
  expect(() => parseOptions("CREDENTIALS 'x'")).toThrow('secret');
});
