import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { parquetReadObjects } from 'hyparquet';
import { describe, expect, test } from 'vitest';
import { isExportMetadata } from '../../src/records/index.js';
import { hasPublicData, keysOf, load, PUBLIC, publicFile, rowsOf } from './support.js';

const bytesOf = (name) => readFileSync(join(PUBLIC, name));
const jsonOf = (name) => JSON.parse(bytesOf(name).toString());
const byKey = (items, ...names) =>
  new Map(items.map((item) => [JSON.stringify(names.map((name) => item[name])), item]));
const without = (empty, row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== empty));
const mapValues = (object, map) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value)]));

/** These files' numbers all fit a double. */
function plain({ S, N, B, BOOL, L, M }) {
  return N ? Number(N) : L ? L.map(plain) : M ? mapValues(M, plain) : B ? atob(B) : (S ?? BOOL ?? null);
}

describe.skipIf(!hasPublicData)('public data (skipped where the folder is absent)', () => {
  test.each(['simple', 'simple_crlf', 'comma_in_quotes', 'empty', 'escaped_quotes', 'newlines_crlf', 'utf8'])(
    'csv-spectrum %s',
    async (name) => {
      const { lines } = await rowsOf(publicFile(`csv-spectrum/${name}.csv`));
      expect(lines.map((line) => mapValues(JSON.parse(line), (value) => value ?? ''))).toEqual(
        jsonOf(`csv-spectrum/${name}.json`),
      );
    },
  );

  test.each([
    ['country-codes', 'ISO3166-1-Alpha-3', 249],
    ['japan-local-governments', 'lgcode', 1916],
    ['sweden-municipalities', 'municipality_code', 290],
    ['us-airports', 'iata', 3376],
    ['seattle-weather', 'date', 1461],
  ])('%s equals the reading of csv-parse', async (name, key, count) => {
    const expected = parse(bytesOf(`csv/${name}.csv`), { columns: true, bom: true }).map((row) => without('', row));
    const { items } = await load(publicFile(`csv/${name}.csv`), {}, keysOf(key));
    expect(items).toHaveLength(count);
    expect(
      byKey(
        items.map((item) => mapValues(item, plain)),
        key,
      ),
    ).toEqual(byKey(expected, key));
    expect((await rowsOf(publicFile(`csv/${name}.csv`))).lines.map((line) => without(null, JSON.parse(line)))).toEqual(
      expected,
    );
  });

  test('germany-income-tax, with its labels skipped and its decimal commas', async () => {
    const [name, key] = ['csv/germany-income-tax.csv', 'gemeindeve22'];
    // The file has just these two letters that Latin-1 lacks.
    const text = bytesOf(name).toString('latin1').replaceAll('\x9a', 'š').replaceAll('\x9e', 'ž');
    const rows = parse(text, { columns: true, delimiter: ';' }).slice(1);
    const columns = Object.fromEntries(
      Object.keys(rows[0])
        .slice(2)
        .map((column) => [column, 'number']),
    );
    const expected = rows.map((row) => without('', row));
    for (const row of expected)
      for (const column in columns) if (row[column]) row[column] = Number(row[column].replace(',', '.'));
    const { items } = await load(
      publicFile(name),
      { encoding: 'windows-1252', skipRows: 1, decimalSeparator: ',', columns },
      keysOf(key),
    );
    expect(items).toHaveLength(4600);
    expect(
      byKey(
        items.map((item) => mapValues(item, plain)),
        key,
      ),
    ).toEqual(byKey(expected, key));
  });

  test('the export folder', async () => {
    const folder = 'dynamodb/dynamodb-export';
    const keys = readdirSync(join(PUBLIC, folder), { recursive: true }).filter((key) => /\.\w+$/.test(key));
    const [data, ...others] = keys.filter((key) => !isExportMetadata(key));
    expect([keys.length, others]).toEqual([3, []]);
    const expected = gunzipSync(bytesOf(join(folder, data)))
      .toString()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).Item);
    expect(byKey((await load(publicFile(join(folder, data)))).items, 'id')).toEqual(byKey(expected, 'id'));
  });

  const requests = (list) => list.map(({ PutRequest }) => PutRequest.Item);
  const catalogue = () => requests(jsonOf('dynamodb/ProductCatalog.json').ProductCatalog);
  test.each([
    ['docs-item.json', {}, ['Id:N'], () => [jsonOf('dynamodb/docs-item.json').Item]],
    ['docs-item.ion', {}, ['Id:N'], () => [jsonOf('dynamodb/docs-item.json').Item]],
    ['ProductCatalog.json', { rows: '$.ProductCatalog[*]' }, ['Id:N'], catalogue],
    ['ProductCatalog.items.jsonl', {}, ['Id:N'], catalogue],
    ['movies.json', {}, ['year:N', 'title'], () => requests(jsonOf('dynamodb/movies.json'))],
    [
      'SessionManagement.json',
      { rows: '$.DataModel[*].TableData[*]' },
      ['PK', 'SK'],
      () => jsonOf('dynamodb/SessionManagement.json').DataModel[0].TableData,
    ],
  ])('%s', async (name, options, keys, expected) => {
    const { items } = await load(publicFile(`dynamodb/${name}`), options, keysOf(...keys));
    const names = keys.map((key) => key.split(':')[0]);
    expect(byKey(items, ...names)).toEqual(byKey(expected(), ...names));
  });

  test('the weather stations, and the events as one row each', async () => {
    const name = 'cwa/O-A0003-001.json';
    const [options, expected] = [{ rows: '$.records.Station[*]' }, jsonOf(name).records.Station];
    const { items } = await load(publicFile(name), options, keysOf('StationId'));
    expect(items).toHaveLength(286);
    expect(
      byKey(
        items.map((item) => mapValues(item, plain)),
        'StationId',
      ),
    ).toEqual(byKey(expected, 'StationId'));
    expect((await rowsOf(publicFile(name), options)).lines.map((line) => JSON.parse(line))).toEqual(expected);
    for (const event of readdirSync(join(PUBLIC, 's3-events')).map((file) => `s3-events/${file}`)) {
      expect((await rowsOf(publicFile(event))).lines.map((line) => JSON.parse(line))).toEqual([jsonOf(event)]);
    }
  });

  /** Evens out how the two readers hold 64-bit integers, times, floats and absent values. */
  const comparable = (value) =>
    JSON.parse(
      JSON.stringify(value, (_, part) =>
        /bigint|number/.test(typeof part) ? Number(Number(part).toPrecision(7)) : (part ?? null),
      ),
    );
  const parquetRows = async (name) =>
    comparable(await parquetReadObjects({ file: new Uint8Array(bytesOf(name)).buffer }));

  test.each([
    ['alltypes_plain', 'id'],
    ['int32_decimal', 'value'],
    ['fixed_length_decimal', 'value'],
    ['byte_array_decimal', 'value'],
    ['nullable.impala', 'id'],
    ['datapage_v2.snappy', 'b'],
  ])('%s.parquet equals the reading of hyparquet', async (stem, key) => {
    const name = `parquet/${stem}.parquet`;
    const { items } = await load(publicFile(name), {}, keysOf(`${key}:N`));
    const expected = (await parquetRows(name)).map((row) => without(null, row));
    expect(
      byKey(
        items.map((item) => mapValues(item, plain)),
        key,
      ),
    ).toEqual(byKey(expected, key));
  });

  test.each(['nested_lists.snappy', 'nested_maps.snappy', 'nulls.snappy', 'nullable.impala', 'byte_array_decimal'])(
    '%s.parquet as rows',
    async (stem) => {
      const name = `parquet/${stem}.parquet`;
      expect((await rowsOf(publicFile(name))).lines.map((line) => JSON.parse(line))).toEqual(await parquetRows(name));
    },
  );

  test('int96_from_spark.parquet is refused for its year 290000, which would be read as another', async () => {
    await expect(rowsOf(publicFile('parquet/int96_from_spark.parquet'))).rejects.toThrow(
      /Int96 timestamp is out of range/,
    );
  });
});
