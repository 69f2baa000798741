import { randomUUID } from 'node:crypto';
import type { ReaderOptions } from '../../operations/records.js';
import type { Database } from '../database.js';
import { parseJson } from '../documents/json.js';
import { asRow } from '../documents/values.js';
import type { Field } from '../fields.js';
import { MAX_COLUMNS } from '../limits.js';
import type { RowSource } from '../sql/field-query.js';
import { literal } from '../sql/text.js';
import type { StagedFile } from '../staging/staged-file.js';
import { isPlainRecord } from './plain-json.js';

export const JSON_DELIMITER = '\x01';

// DuckDB reads a JSON number as a double, which keeps 15 digits. Longer numbers are staged as strings between these
// marks, and the marks come off again after the fields have been picked.
const MARK = `~${randomUUID().slice(0, 8)}~`;
const STRING_OR_FRAGILE_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d(?:[\d.]{15,}(?:[eE][+-]?\d+)?|[\d.]*[eE]-\d{3,})/g;
const VALID_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

/** Stages one JSON object on one line. DuckDB parses it later. */
export function stageJson(file: StagedFile, at: number, line: number, record: Buffer): void {
  if (record[0] === 123 && isPlainRecord(record)) return file.add(at, record, 0, record.length, line);
  // Neither can be a valid row, and the parser says why.
  if (record[0] !== 123 || record.includes(1)) asRow(parseJson(record.toString()));
  // A tab, like a line end, is white space between values and an error inside a string.
  const text = record.toString('latin1').replace(/[\r\n]/g, '\t');
  const marked = (token: string): string => (VALID_NUMBER.test(token) ? `"${MARK}${token}${MARK}"` : token);
  const bytes = Buffer.from(text.replace(STRING_OR_FRAGILE_NUMBER, marked), 'latin1');
  file.add(at, bytes, 0, bytes.length, line);
}

function unmarked(json: string): string {
  return `CASE WHEN contains(${json}, '${MARK}') THEN replace(replace(${json}, '"${MARK}', ''), '${MARK}"', '') ELSE ${json} END`;
}

/** By its first characters: a quote, a minus and a digit, or a digit. */
function isStringOrNumber(json: string): string {
  return `${json} < '-:' OR ${json} BETWEEN '0' AND ':'`;
}

function scan(file: StagedFile): string {
  return file.scan(['_number', '_json'], 'none');
}

/** The names of the rows' fields, in the order in which they first appear. */
export async function jsonNames(file: StagedFile, database: Database): Promise<string[]> {
  const found = await database.all<{ name: string }>(`
    SELECT name FROM (
      SELECT first, unnest(names) AS name, generate_subscripts(names, 1) AS position
      FROM (SELECT try(json_keys(_json)) AS names, min(_at) AS first FROM ${scan(file)} GROUP BY names))
    GROUP BY name ORDER BY min((first, position)) LIMIT ${MAX_COLUMNS + 1}`);
  return found.map(({ name }) => name);
}

function pointersOf({ source, path }: Field): string[] {
  const pointer = (steps: (string | number)[]): string =>
    steps.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
  return [pointer([source]), ...(path ? [pointer(path)] : [])];
}

export function jsonSource(file: StagedFile, fields: Field[], { decimalSeparator }: ReaderOptions): RowSource {
  const pointers = [...new Set(fields.flatMap(pointersOf))];
  const part = (field: Field): string =>
    `coalesce(${pointersOf(field)
      .map((pointer) => `_parts[${pointers.indexOf(pointer) + 1}]::VARCHAR`)
      .join(', ')})`;
  const picked = `SELECT *, try(json_extract(_json, [${pointers.map(literal).join(', ')}]::VARCHAR[])) AS _parts FROM ${scan(file)}`;
  const parts = fields.map((field, index) => `, ${part(field)} AS p${index}`).join('');
  // DuckDB takes NaN and Infinity for JSON, and would pass them on to readers that do not.
  const notFinite = (json: string): string =>
    `CASE WHEN ${isStringOrNumber(json)} OR ${json} = 'null' THEN false WHEN regexp_matches(${json}, '(?i)nan|inf')
      THEN regexp_matches(regexp_replace(${json}, '"([^"\\\\]|\\\\.)*"', '', 'g'), '(?i)nan|inf') END`;
  return {
    sql: `SELECT _at, _json, _number::BIGINT AS _line, _parts IS NULL AS _broken${parts} FROM (${picked})`,
    raw: unmarked('_json'),
    style: { decimalSeparator },
    checks: [
      { when: '_broken', reason: "'the JSON is not valid'" },
      ...fields.map(({ source }, index) => ({
        when: notFinite(`p${index}`),
        column: source,
        reason: "'NaN and Infinity are not JSON'",
      })),
    ],
    input: (field) => ({ type: 'JSON', sql: unmarked(`p${fields.indexOf(field)}`) }),
  };
}
