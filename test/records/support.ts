import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterAll } from 'vitest';
import {
  closeRecords,
  convertRows,
  surveyRows,
  withDatabase,
  withPreparedItems,
  withScratchFolder,
} from '../../src/records/index.js';

afterAll(closeRecords);

export const PUBLIC = join(import.meta.dirname, '../../../shared/data/public');
export const hasPublicData = existsSync(PUBLIC);

/** A source file in memory, served in pieces of `pieceBytes`. */
export function fileOf(name, content, pieceBytes = 65_536) {
  const bytes = Buffer.from(content);
  return {
    url: `s3://bucket/${name}`,
    etag: createHash('md5').update(bytes).digest('hex'),
    size: bytes.length,
    bytesServed: 0,
    async open({ start = 0, end = bytes.length - 1 } = {}) {
      const served = (piece) => ((this.bytesServed += piece.length), piece);
      function* pieces() {
        for (let at = start; at <= end; at += pieceBytes)
          yield served(bytes.subarray(at, Math.min(at + pieceBytes, end + 1)));
      }
      return Readable.from(pieces(), { objectMode: false });
    },
  };
}

export const caseFile = (name) => fileOf(name, readFileSync(join(import.meta.dirname, '../fixtures/cases', name)));
export const publicFile = (name) => fileOf(name, readFileSync(join(PUBLIC, name)));

export function keysOf(partition = 'id', sort?) {
  const key = (text) => ({ name: text.split(':')[0], type: text.split(':')[1] ?? 'S' });
  return { partitionKey: key(partition), ...(sort && { sortKey: key(sort) }) };
}

export async function readPart(prepared, part = 0, parts = 1, limit = 1000) {
  const items = [];
  for (let page; (page = await prepared.read({ part, parts, offset: items.length, limit })).length > 0;)
    items.push(...page);
  return items;
}

const readLines = (path) => readFileSync(path, 'utf8').split('\n').filter(Boolean);

/** The items of the files, ordered by their keys' text. */
export function load(files, options = {}, keys = keysOf()) {
  return withPreparedItems([files].flat(), options, keys, undefined, async (prepared) => {
    const texts = (await readPart(prepared)).map(({ json }) => json).toSorted((a, b) => (a < b ? -1 : 1));
    const bad = readLines(prepared.badRows.path).map((line) => JSON.parse(line));
    return { items: texts.map((json) => JSON.parse(json)), bad, counts: prepared.counts };
  });
}

/** The rows of small files, as lines of JSON. */
export async function rowsOf(files, options = {}) {
  const [shapes] = await surveyRows([files].flat(), options);
  let result;
  await convertRows([files].flat(), options, { format: 'jsonl', shapes }, undefined, async (part) => {
    const bad = readLines(part.badRows.path).map((line) => JSON.parse(line));
    const types = Object.fromEntries(part.columns.map(({ name, type }) => [name, type]));
    result = { lines: readLines(part.root), types, bad, counts: { rows: part.rows + bad.length } };
  });
  return result;
}

/** An item of strings. */
export const strings = (values) => Object.fromEntries(Object.entries(values).map(([name, S]) => [name, { S }]));

/** The file that DuckDB writes for a query. */
export function duckDbFile(name, query, options) {
  return withScratchFolder((folder) =>
    withDatabase(folder, undefined, async (database) => {
      await database.run(`COPY (${query}) TO '${folder}/file' (${options})`);
      return fileOf(name, readFileSync(join(folder, 'file')));
    }),
  );
}
