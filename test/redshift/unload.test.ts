import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readParquet } from '../stand-ins/parquet.js';
import { failureOf } from '../support/stack.js';
import { deployRedshift, REAL } from './warehouse.js';

const { drayage, bucket, keysOf, read, query, tableName, makeTable, rowsOf, failOnce } = await deployRedshift();
const table = await makeTable(
  'id int, a varchar(9), b varchar(9), c varchar(9)',
  "(1, '', 'x', 'x'), (2, 'x', '', 'x'), (3, 'x', 'x', 'it''s $$'), (4, 'x', 'x', 'x'), (5, 'x', 'x', 'a\\\\b')",
);
const unload = async (input) => drayage.run('unloadRedshift', { destination: await bucket(), ...input });
const contentsOf = ({ files }) => Promise.all(files.map(({ url }) => read(url)));
const linesOf = (texts) => texts.join('').trim().split('\n').sort();

test('a query with quotes gives the same rows as running it', async () => {
  const select = `SELECT id FROM ${table} WHERE a = '' OR b = '' OR c = 'it''s $$' OR c = `;
  const direct = await query(`${select} 'a\\\\b' ORDER BY 1`);
  const result = await unload({
    query: `${select} :c LIMIT 10; -- done`,
    parameters: { c: 'a\\b' },
    format: 'json',
    compression: 'gzip',
  });
  expect(direct.flat()).toEqual([1, 2, 3, 5]);
  expect(
    linesOf((await contentsOf(result)).map((bytes) => gunzipSync(bytes))).map((line) => JSON.parse(line).id),
  ).toEqual(direct.flat());
  expect(result.rowsWritten).toBe(4);
  expect(JSON.parse(await read(result.manifest)).entries.map(({ url }) => url)).toEqual(
    result.files.map(({ url }) => url),
  );
});

test('the default is CSV with headers, and the folder loads back', async () => {
  const [destination, copy] = [await bucket(), tableName()];
  await unload({ query: `SELECT id, c FROM ${table}`, destination });
  await drayage.run('loadRedshift', { source: destination, table: copy, createTable: true });
  expect(await rowsOf(copy)).toEqual(await query(`SELECT id, c FROM ${table} ORDER BY 1`));
});

test('a table goes to Parquet, in partitions', async () => {
  const result = await unload({ table, format: 'parquet', partitionBy: ['b'] });
  const files = await Promise.all((await contentsOf(result)).map(readParquet));
  expect(files.flatMap(({ rows }) => rows.map(([id]) => Number(id))).sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 5]);
  expect(result.files.some(({ url }) => url.includes('/b=x/'))).toBe(true);
});

test('a folder with files is refused, and `replace` removes only the earlier unload', async () => {
  const destination = await bucket({ 'notes.txt': 'mine' });
  expect((await failureOf(unload({ table, destination }))).type).toBe('DestinationNotEmpty');
  await unload({ table, destination, replace: true });
  const { files } = await unload({ table, destination, replace: true, unloadOptions: 'PARALLEL OFF' });
  expect(new Set(await keysOf(destination))).toEqual(
    new Set(['.drayage/manifest.json', files[0].url.slice(destination.length), 'notes.txt']),
  );
});

test.skipIf(REAL)('a failed unload leaves no files', async () => {
  const destination = await bucket();
  failOnce(/pg_last_unload_count/, 'Disk full');
  expect((await failureOf(unload({ table, destination }))).message).toContain('Disk full');
  expect(await keysOf(destination)).toEqual([]);
});
