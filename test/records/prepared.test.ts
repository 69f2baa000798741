import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync, zstdCompressSync } from 'node:zlib';
import { afterAll, expect, test, vi } from 'vitest';
import {
  closeRecords,
  convertRows,
  sweepScratch,
  withDatabase,
  withPreparedItems,
  withScratchFolder,
} from '../../src/records/index.js';
import { duckDbFile, fileOf, keysOf, load, readPart, rowsOf } from './support.js';

const root = mkdtempSync(join(tmpdir(), 'drayage-test-'));
process.env.DRAYAGE_SCRATCH_DIR = root;
afterAll(() => rmSync(root, { recursive: true, force: true }));
const workFolders = () => readdirSync(root).flatMap((own) => readdirSync(join(root, own)));

const sequence = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('');
const numbered = (count) => fileOf('a.csv', `id,v\n${sequence(count, (index) => `${index % 2000},${index}\n`)}`);

test('parts cover each key once, out of source order, and every rebuild agrees', async () => {
  const readAll = (parts, limit) =>
    withPreparedItems([numbered(3000)], {}, keysOf('id:N'), undefined, async (prepared) => {
      const read = await Promise.all(
        Array.from({ length: parts }, (_, part) => readPart(prepared, part, parts, limit)),
      );
      expect(read.map(({ length }) => length)).toEqual(read.map((_, part) => prepared.partSize(part, parts)));
      return read.flat().map(({ json }) => JSON.parse(json));
    });
  const whole = await readAll(1, 5000);
  await closeRecords();
  expect(await readAll(7, 33)).toEqual(whole);
  expect(new Set(whole.map(({ id }) => id.N)).size).toBe(2000);
  expect(whole.every(({ id, v }) => Number(v.S) === Number(id.N) + (Number(id.N) < 1000 ? 2000 : 0))).toBe(true);
  expect(new Set(whole.slice(0, 100).map(({ id }) => Math.floor(id.N / 200))).size).toBe(10);
});

test('keys are compared as DynamoDB compares them, and the later file wins whatever its format', async () => {
  const files = [
    fileOf('a.csv', 'id,k,v\n1.0,a,x\n-0,a,x\n10,a,x\n1,b,x\n'),
    fileOf('b.json', '[{"id":1e0,"k":"a","v":"y"},{"id":0.0,"k":"a","v":"y"}]'),
  ];
  const { items, counts } = await load(files, {}, keysOf('id:N', 'k'));
  expect(items.map(({ id, k, v }) => id.N + k.S + v.S)).toEqual(['0ay', '1ay', '1bx', '10ax']);
  expect(counts.duplicates).toBe(2);
});

test('thousands of tiny files make one batch', async () => {
  const files = Array.from({ length: 3000 }, (_, index) =>
    fileOf(`${index}.csv`, index === 1234 ? 'id,v\nx\n' : `id,v\n${index},x\n`),
  );
  expect(await load(files)).toMatchObject({
    counts: { items: 2999 },
    bad: [{ file: 's3://bucket/1234.csv', line: 2 }],
  });
});

test('callers share one preparation, which goes on while any of them waits', async () => {
  const [file, leaver] = [numbered(10), new AbortController()];
  const prepare = (signal) => withPreparedItems([file], {}, keysOf(), signal, async ({ counts }) => counts.items);
  const [left, stayed] = [prepare(leaver.signal), prepare()];
  leaver.abort(new Error('left'));
  await expect(left).rejects.toThrow('left');
  expect([await stayed, await prepare(), file.bytesServed]).toEqual([10, 10, file.size]);
});

test('many small batches are all still there when their turn to be written comes', async () => {
  const files = Array.from({ length: 12 }, (_, index) => fileOf(`${index}.csv`, `id\n${index}\n`));
  const opens = files.map((file) => vi.spyOn(file, 'open'));
  for (const file of [...files, ...files])
    await withPreparedItems([file], {}, keysOf('id:S'), undefined, async () => {});
  expect(opens.map(({ mock }) => mock.calls.length)).toEqual(files.map(() => 1));
  await closeRecords();
});

test('scratch files go after success, failure and abort, and a failure is not remembered', async () => {
  await closeRecords();
  const stalled = new Readable({ read: () => undefined });
  const stop = new AbortController();
  const open = async () => (setImmediate(() => stop.abort(new Error('stopped'))), stalled);
  await expect(
    withPreparedItems([{ ...numbered(5), size: 2 ** 20, open }], {}, keysOf(), stop.signal, readPart),
  ).rejects.toThrow('stopped');
  expect(stalled.destroyed).toBe(true);
  await expect(load({ ...numbered(5), open: () => Promise.reject(new Error('reset')) })).rejects.toThrow('reset');
  await rowsOf(numbered(5));
  expect(workFolders()).toEqual([]);
  expect((await load(numbered(5))).items).toHaveLength(5);
  await closeRecords();
  expect(workFolders()).toEqual([]);
});

test('the sweep removes what a killed worker left, and nothing else', async () => {
  const script = `import('./src/records/scratch.ts').then((scratch) => scratch.withScratchFolder(() => new Promise(() => setInterval(console.log, 10))))`;
  const child = spawn(process.execPath, ['--import', 'tsx', '-e', script], { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    await once(child.stdout, 'data');
    mkdirSync(join(root, 'unrelated/work'), { recursive: true });
    await sweepScratch();
    expect(workFolders()).toHaveLength(2);
  } finally {
    child.kill('SIGKILL');
  }
  await once(child, 'exit');
  await sweepScratch();
  expect(workFolders()).toEqual(['work']);
});

test('the database is shut in, and stops when told', async () => {
  const stop = new AbortController();
  await withScratchFolder((folder) =>
    withDatabase(folder, stop.signal, async (database) => {
      await expect(database.run(`FROM read_text('${import.meta.filename}')`)).rejects.toThrow(/Permission/);
      await expect(database.run('SET enable_external_access = true')).rejects.toThrow(/locked/);
      const endless = database.run('SELECT max(hash(range)) FROM range(100000000000)');
      stop.abort(new Error('stopped'));
      await expect(endless).rejects.toThrow('stopped');
    }),
  );
});

test('zstd is read, and its damage is named', async () => {
  const file = await duckDbFile('a.csv.zst', 'SELECT range AS id FROM range(50000)', 'FORMAT csv, COMPRESSION zstd');
  expect((await load(file)).counts.items).toBe(50_000);
  await expect(load({ ...file, etag: 'cut', open: () => file.open({ end: file.size - 9 }) })).rejects.toThrow(
    /zstd data is damaged/,
  );
});

test('every frame of a zstd file is read, and one that is damaged is not passed over', async () => {
  const [first, second] = [zstdCompressSync('id\n1\n'), zstdCompressSync('2\n3\n')];
  const skippable = Buffer.from('502a4d180400000001020304', 'hex');
  expect((await load(fileOf('a.csv.zst', Buffer.concat([skippable, first, second])))).counts.items).toBe(3);
  await expect(load(fileOf('b.csv.zst', Buffer.concat([first, second.subarray(1)])))).rejects.toThrow(
    /zstd data is damaged/,
  );
});

test('input past a limit is refused', async () => {
  const long = 'x'.repeat(17 * 2 ** 20);
  for (const [name, content] of [
    ['a.csv', `id\n1\n"${long}`],
    ['a.jsonl', `{"id":"1"}\n\n{"id":"${long}"}`],
    ['a.json', `[\n\n{"id":"${long}"}]`],
  ]) {
    await expect(load(fileOf(name, content))).rejects.toThrow(/line 3: the row is longer than the limit of 16 MB/);
  }
  const blank = gzipSync(`${' '.repeat(2 ** 20)}\n`.repeat(16));
  const bomb = fileOf('a.jsonl.gz', Buffer.concat([gzipSync('{"id":"1"}\n'), ...Array(500).fill(blank)]));
  await expect(load(bomb)).rejects.toThrow(/expands to more than 200 times/);
  const open = vi.fn();
  await expect(load({ ...numbered(1), size: 2 ** 52, open })).rejects.toThrow(/DRAYAGE_SCRATCH_DIR/);
  expect(open).not.toHaveBeenCalled();
});

test('large items, and one key repeated past what fits in memory, are sorted on disk', async () => {
  const padding = 'x'.repeat(100_000);
  const file = fileOf(
    'a.csv',
    `id,n,v\n${sequence(600, (index) => `${index % 2 ? index : 'same'},${index},${padding}\n`)}bad\n`,
  );
  const { items, counts, bad } = await load(file);
  expect(counts).toMatchObject({ items: 301, duplicates: 299, rejected: 1 });
  expect(items.filter(({ id, n, v }) => v.S === padding && n.S === id.S.replace('same', '598'))).toHaveLength(301);
  expect(bad).toMatchObject([{ line: 602 }]);
});

test('a short last stretch shows nothing of the longer one whose scratch file it takes over', async () => {
  const count = 54_000;
  const file = fileOf('a.csv', `id,v\n${sequence(count, (index) => `${index},${'x'.repeat(1000)}\n`)}`);
  const parts = [];
  const options = { mapping: [{ source_field: 'id' }] };
  await convertRows([file], options, { format: 'csv', header: false }, undefined, async ({ root: path }) => {
    parts.push(readFileSync(path, 'utf8'));
  });
  expect([parts.length, parts.join('') === sequence(count, (index) => `${index}\n`)]).toEqual([3, true]);
});

test('hundreds of typed columns load', async () => {
  const names = Array.from({ length: 200 }, (_, index) => `c${index}`);
  const cells = names.map((_, index) => (index % 2 ? `+${index}` : '4 Mar 2024'));
  const columns = Object.fromEntries(names.map((name, index) => [name, index % 2 ? 'number' : 'date']));
  const file = fileOf('a.csv', `id,${names.join()}\na,${cells.join()}\nb,${cells.with(7, 'x').join()}\n`);
  const { items, bad } = await load(file, { columns });
  expect(items).toMatchObject([{ c0: { S: '2024-03-04' }, c7: { N: '7' }, c199: { N: '199' } }]);
  expect(bad).toMatchObject([{ column: 'c7', reason: '"x" is not a number' }]);
});
