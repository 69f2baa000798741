import { createReadStream } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import type { S3 } from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { writeParts } from '../src/records/warehouse/parts.js';
import { SANDBOX_CREDENTIALS, SANDBOX_REGION } from '../src/sandbox/credentials.js';
import { type RedshiftStandIn, startRedshift } from '../test/stand-ins/redshift/index.js';
import { atEnd, deploy, type Deployment, scratchFolder, seconds, startMinio } from './support/harness.js';

const BYTES = process.env.BENCH_QUICK ? 2.5e8 : 1e9;
const Bucket = 'bench';
const DEGREES = { kind: 'decimal', precision: 9, scale: 6 } as const;

/** Each column's name, path and type, which Redshift and DuckDB spell alike, and that type in our terms. */
const COLUMNS = [
  ['id', 'StationId', 'VARCHAR(16)', { kind: 'text', maxBytes: 16 }],
  ['name', 'StationName', 'VARCHAR(64)', { kind: 'text', maxBytes: 64 }],
  ['observed', 'ObsTime.DateTime', 'TIMESTAMPTZ', { kind: 'timestamp', zoned: true }],
  ['county', 'GeoInfo.CountyCode', 'VARCHAR(8)', { kind: 'text', maxBytes: 8 }],
  ['latitude', 'GeoInfo.Coordinates[1].StationLatitude', 'DECIMAL(9,6)', DEGREES],
  ['longitude', 'GeoInfo.Coordinates[1].StationLongitude', 'DECIMAL(9,6)', DEGREES],
  ['weather', 'WeatherElement.Weather', 'VARCHAR(32)', { kind: 'text', maxBytes: 32 }],
  ['temperature', 'WeatherElement.AirTemperature', 'DECIMAL(4,1)', { kind: 'decimal', precision: 4, scale: 1 }],
  ['humidity', 'WeatherElement.RelativeHumidity', 'INTEGER', { kind: 'integer', bits: 32 }],
  ['gust', 'WeatherElement.GustInfo.PeakGustSpeed', 'FLOAT8', { kind: 'float' }],
] as const;
const mapping = COLUMNS.map(([target_field, source_field]) => ({ source_field, target_field }));

function station(n: number): object {
  const at = { DateTime: `2025-03-${10 + (n % 19)}T${10 + (n % 13)}:${10 + (n % 49)}:00+08:00` };
  return {
    StationName: `測站${n % 9973}`,
    StationId: `C${n}`,
    ObsTime: at,
    GeoInfo: {
      Coordinates: ['TWD67', 'WGS84'].map((CoordinateName) => ({
        CoordinateName,
        CoordinateFormat: 'decimal degrees',
        StationLatitude: (22e6 + ((n * 7919) % 3e6)) / 1e6,
        StationLongitude: (120e6 + ((n * 104_729) % 2e6)) / 1e6,
      })),
      StationAltitude: `${n % 3000}.5`,
      CountyName: '基隆市',
      CountyCode: `0${9000 + (n % 22)}`,
    },
    WeatherElement: {
      Weather: ['陰', '晴', '多雲'][n % 3],
      Now: { Precipitation: n % 40 },
      AirTemperature: (n % 350) / 10,
      RelativeHumidity: n % 100,
      GustInfo: { PeakGustSpeed: (n % 211) / 10, Occurred_at: { WindDirection: n % 360, ...at } },
      DailyExtreme: { DailyHigh: { TemperatureInfo: { AirTemperature: (n % 370) / 10, Occurred_at: at } } },
    },
  };
}

function* stationLines(): Generator<Buffer> {
  for (let [n, bytes] = [0, 0]; bytes < BYTES; n += 1000) {
    const chunk = Buffer.from(Array.from({ length: 1000 }, (_, k) => `${JSON.stringify(station(n + k))}\n`).join(''));
    bytes += chunk.length;
    yield chunk;
  }
}

async function summaryOf(duck: DuckDBConnection, files: string): Promise<string> {
  const parts = `read_json('${files}', compression = 'zstd', columns = {id: 'VARCHAR', latitude: 'DECIMAL(9,6)'})`;
  return String(await (await duck.run(`SELECT count(id), sum(latitude) FROM ${parts}`)).getRows());
}

async function downloadParts(s3: S3, folder: string): Promise<string> {
  const { Contents = [] } = await s3.listObjectsV2({ Bucket, Prefix: '.drayage/' });
  for (const [index, { Key }] of Contents.filter((object) => object.Key?.includes('/parts/')).entries()) {
    await writeFile(join(folder, `part-${index}`), (await s3.getObject({ Bucket, Key })).Body as Readable);
  }
  return join(folder, 'part-*');
}

/** The seconds from `dray run` to the COPY, which is refused: the stand-in could not take so many rows. */
async function secondsToCopy(
  redshift: RedshiftStandIn,
  load: () => Promise<unknown>,
  atCopy: () => Promise<void>,
): Promise<number> {
  const start = performance.now();
  let reached: number | undefined;
  const remove = redshift.intercept(async (sql) => {
    if (!sql.startsWith('COPY')) return;
    reached = performance.now();
    await atCopy();
    throw new Error('The benchmark ends here.');
  });
  const error = await load()
    .catch((caught: unknown) => caught)
    .finally(remove);
  if (!reached) throw error;
  return (reached - start) / 1000;
}

/** The worker's own staging code between local files, as DuckDB is timed. */
async function stageLocally(path: string): Promise<void> {
  const open = async (): Promise<Readable> => createReadStream(path, { highWaterMark: 2 ** 20 });
  const file = { url: path, etag: '', size: (await stat(path)).size, open };
  const columns = COLUMNS.map(([name, , , type]) => ({ name, type }));
  const layout = {
    columns,
    ignoreUnknown: false,
    binary: 'hex',
    compression: 'zstd',
    maxRowBytes: 2 ** 22,
    firstOrder: 0,
  } as const;
  await writeParts([file], { mapping }, layout, undefined, async ({ badRows }) => {
    if (badRows.count > 0) throw new Error(`${badRows.count} rows were set aside.`);
  });
}

async function noticing(drayage: Deployment, redshift: RedshiftStandIn): Promise<void> {
  const delays: number[] = [];
  for (let round = 0; round < 5; round++) {
    await drayage.run('runRedshiftSql', { sql: 'SELECT pg_sleep(1)' });
    delays.push((Date.now() - Number(redshift.statements.at(-1)?.endedAt)) / 1000);
  }
  console.log(`From the end of a one-second statement to the end of dray run, worst of 5: ${Math.max(...delays)} s`);
}

export default async function warehouse(): Promise<void> {
  const [folder, { url, s3 }] = await Promise.all([scratchFolder(), startMinio()]);
  const redshift = await startRedshift({
    endpoint: url,
    region: SANDBOX_REGION,
    credentials: { ...SANDBOX_CREDENTIALS },
  });
  atEnd(redshift.stop);
  const [config, source, flat] = ['config.json', 'stations.jsonl', 'flat.json.zst'].map((name) =>
    join(folder, name),
  ) as [string, string, string];
  await writeFile(config, JSON.stringify({ connections: { redshift: redshift.connection } }));
  const drayage = await deploy({ AWS_ENDPOINT_URL: url, DRAYAGE_CONFIG: config });
  await noticing(drayage, redshift);

  await writeFile(source, stationLines());
  await s3.createBucket({ Bucket });
  await new Upload({
    client: s3,
    params: { Bucket, Key: 'in.jsonl', Body: createReadStream(source) },
    partSize: 2 ** 26,
  }).done();
  await redshift.query(`CREATE TABLE stations (${COLUMNS.map(([name, , type]) => `${name} ${type}`).join(', ')})`);

  const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
  atEnd(() => instance.closeSync());
  const duck = await instance.connect();
  const selected = COLUMNS.map(([name, path, type]) => `(${path.replace('[1]', '[2]')})::${type} AS ${name}`);
  const flatten = `COPY (SELECT ${selected.join(', ')} FROM read_json('${source}')) TO '${flat}' (FORMAT json, COMPRESSION zstd)`;
  const bare = Math.min(await seconds(() => duck.run(flatten)), await seconds(() => duck.run(flatten)));
  const expected = await summaryOf(duck, flat);
  console.log(`Bare DuckDB, ${Math.round((await stat(source)).size / 1e6)} MB on local disk: ${bare.toFixed(2)} s`);

  const local = Math.min(await seconds(() => stageLocally(source)), await seconds(() => stageLocally(source)));
  console.log(`Staging on local disk: ${local.toFixed(2)} s, ${(local / bare).toFixed(2)}x DuckDB's time`);

  const script = await seconds(async () => {
    await writeFile(source, (await s3.getObject({ Bucket, Key: 'in.jsonl' })).Body as Readable);
    await duck.run(flatten);
    await s3.putObject({ Bucket, Key: 'flat', Body: createReadStream(flat) });
  });
  console.log(
    `The same between a download and an upload: ${script.toFixed(2)} s, ${(script / bare).toFixed(2)}x as long`,
  );

  const cases = [
    ['into a table', { table: 'stations' }],
    ['into a new table, with a pass to infer its types', { table: 'inferred', createTable: true }],
  ] as const;
  for (const [what, target] of cases) {
    let staged = '';
    const time = await secondsToCopy(
      redshift,
      () => drayage.run('loadRedshift', { source: `s3://${Bucket}/in.jsonl`, mapping, ...target }),
      async () => void (staged = await summaryOf(duck, await downloadParts(s3, await scratchFolder()))),
    );
    if (staged.replace(/0+$/, '') !== expected.replace(/0+$/, ''))
      throw new Error(`Staged ${staged}, not ${expected}.`);
    const ratios = `${(time / bare).toFixed(2)}x DuckDB's time and ${(time / script).toFixed(2)}x the script's`;
    const peak = `the worker's peak so far ${await drayage.peakWorkerMb()} MB`;
    console.log(`Staging ${what}, MinIO to MinIO: ${time.toFixed(2)} s, ${ratios}; ${peak}`);
  }
}
