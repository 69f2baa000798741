import { readFile } from 'node:fs/promises';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { madeUpResponse } from '../../examples/weather/api.js';
import { stations } from '../../examples/weather/stations.js';
import { deployGoogle, REAL as REAL_GOOGLE } from '../google/account.js';
import { LOST } from '../support/proxy.js';
import { cleanEnv, failureOf, NO_PUBLIC_DATA, PUBLIC_DATA } from '../support/stack.js';
import { deployRedshift, REAL } from './warehouse.js';

const response = NO_PUBLIC_DATA ? madeUpResponse() : await readFile(`${PUBLIC_DATA}/cwa/O-A0003-001.json`, 'utf8');
const expected = JSON.parse(response).records.Station;
const byId = (rows) => Object.fromEntries(rows.map(([id, ...rest]) => [id, rest]));
const readings = byId(
  expected.map((one) => [
    one.StationId,
    one.GeoInfo.CountyCode,
    one.GeoInfo.Coordinates[1].StationLatitude,
    one.WeatherElement,
  ]),
);

/** Lets each new submission through, and kills the worker before it hears the answer. */
function killAfterEachSubmit({ proxy, worker, startWorker }, submissionOf) {
  const seen = new Set();
  proxy.rule(async (call) => {
    const submission = submissionOf(call);
    if (!submission || seen.has(submission)) return undefined;
    seen.add(submission);
    await call.forward();
    await worker.kill();
    worker = await startWorker();
    return LOST;
  });
  return seen;
}

describe.concurrent(NO_PUBLIC_DATA ? `made-up weather, as ${NO_PUBLIC_DATA}` : 'the weather sample', () => {
  test('the example loads both warehouses and keeps the token out of history', async () => {
    const { stdout } = await execa('npm', ['run', 'example', '--', 'weather'], { extendEnv: false, env: cleanEnv() });
    expect(stdout).toMatch(
      /Redshift: 286 stations\nBigQuery: 286 stations\n.* [1-9]\d* name the response and 0 hold the token/,
    );
  });

  test.skipIf(REAL)('Redshift gets each station once, though the worker dies after each submit', async () => {
    const warehouse = await deployRedshift();
    const { drayage, redshift, bucket, query } = warehouse;
    const kills = killAfterEachSubmit(warehouse, ({ action, input }) => {
      // As if the worker stayed down for 8 hours.
      redshift.forgetTokens();
      return action.endsWith('ExecuteStatement') && input.ClientToken;
    });
    const source = await bucket({ 'weather.json': response });
    const result = await drayage.run('loadRedshift', { source, ...stations, table: 'stations', createTable: true });
    expect([result.rowsLoaded, kills.size, await query('SELECT count(*) FROM stations')]).toEqual([286, 2, [[286]]]);
    const rows = await redshift.query('SELECT station_id, county_code, latitude, readings FROM stations');
    expect(
      byId(rows.map((row) => [row.station_id, row.county_code, Number(row.latitude), JSON.parse(row.readings)])),
    ).toEqual(readings);
  });

  test.skipIf(REAL_GOOGLE)(
    'BigQuery does too, and takes the response as one row of the fields that a schema picks',
    async () => {
      const account = await deployGoogle();
      const { drayage, bucket, tableName, rowsOf } = account;
      const source = await bucket({ 'weather.json': response });
      const load = (table, more) => drayage.run('loadBigQuery', { source, table, connection: 'google', ...more });
      const whole = (type) => {
        const Station = { name: 'Station', type: 'RECORD', mode: 'repeated', fields: [{ name: 'StationId', type }] };
        return { schema: [{ name: 'records', type: 'RECORD', fields: [Station] }], ignoreUnknownValues: true };
      };
      const { StationId: lettered } = expected.find(({ StationId }) => /\D/.test(StationId));
      const perStation = {
        rows: stations.rows,
        schema: [{ name: 'StationId', type: 'INTEGER' }],
        ignoreUnknownValues: true,
      };
      for (const integers of [whole('INTEGER'), perStation]) {
        expect((await failureOf(load(tableName(), integers))).message).toMatch(new RegExp(`StationId.*${lettered}`));
      }
      const [one, many] = [tableName(), tableName()];
      await load(one, whole('STRING'));
      expect(await rowsOf(one)).toEqual([{ records: { Station: expected.map(({ StationId }) => ({ StationId })) } }]);

      const kills = killAfterEachSubmit(
        account,
        ({ method, body }) => method === 'POST' && /"jobId":"(drayage_\w+)/.exec(body)?.[1],
      );
      await load(many, { ...stations, writeDisposition: 'WRITE_APPEND' });
      const rows = await rowsOf(many);
      expect([kills.size, rows.length]).toEqual([1, 286]);
      expect(byId(rows.map((row) => [row.station_id, row.county_code, row.latitude, row.readings]))).toEqual(readings);
    },
  );
});
