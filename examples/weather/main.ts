// From an API response to rows in new Redshift and BigQuery tables. Every service is a local stand-in.
import { randomUUID } from 'node:crypto';
import { serialize } from 'node:v8';
import { S3 } from '@aws-sdk/client-s3';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { connect, type Drayage } from 'drayage/client';
import { startStack } from 'drayage/testing';
import { startWorker } from 'drayage/worker';
import { startGoogle } from '../../test/stand-ins/google/index.js';
import { startRedshift } from '../../test/stand-ins/redshift/index.js';
import { HAS_PUBLIC_SAMPLE, serveWeather } from './api.js';
import { stations } from './stations.js';

Runtime.install({ logger: new DefaultLogger('WARN') });

const token = `CWA-${randomUUID()}`;
const key = `weather-${new Date().toISOString()}.json`;
const request = { connection: 'cwa', url: 'O-A0003-001', expectContentType: 'application/json' };

async function intoRedshift(drayage: Drayage): Promise<void> {
  const source = `s3://weather/${key}`;
  await drayage.run('httpToObject', { ...request, destination: source });
  await drayage.run('loadRedshift', { source, ...stations, table: 'stations', createTable: true });
}

async function intoBigQuery(drayage: Drayage): Promise<void> {
  const [source, connection] = [`gs://weather/${key}`, 'google'];
  await drayage.run('httpToObject', { ...request, destination: source, destinationConnection: connection });
  await drayage.run('createBigQueryDataset', { dataset: 'weather', location: 'asia-east1', connection });
  await drayage.run('loadBigQuery', { source, ...stations, table: 'weather.stations', connection });
}

/** The history of every workflow, with the bytes of its payloads as text. */
async function histories({ temporal }: Drayage): Promise<string[]> {
  const all: string[] = [];
  for await (const { history } of temporal.workflow.list().intoHistories()) {
    all.push(serialize(history).toString('latin1').replaceAll('\0', ''));
  }
  return all;
}

const stops: (() => Promise<unknown>)[] = [];
function kept<Service extends { stop(): Promise<unknown> }>(service: Service): Service {
  stops.unshift(() => service.stop());
  return service;
}

try {
  console.log('Starting Temporal, a worker, and stand-ins for the API, AWS and Google...');
  console.log(
    HAS_PUBLIC_SAMPLE
      ? "The API serves a real response (Taiwan's Central Weather Administration, Open Government Data License 1.0)."
      : 'The public sample is absent, so the API serves a made-up response of the same shape.',
  );
  const stack = kept(await startStack());
  const [api, redshift, google] = [
    kept(await serveWeather(token)),
    kept(await startRedshift(stack.aws)),
    kept(await startGoogle()),
  ];
  await new S3(stack.aws).createBucket({ Bucket: 'weather' });
  google.buckets.create('weather');

  const {
    endpoint,
    region,
    credentials: { accessKeyId, secretAccessKey },
  } = stack.aws;
  const connections = {
    default: { endpoint, region, accessKeyId, secretAccessKey },
    cwa: {
      type: 'http',
      baseUrl: `${api.url}/api/v1/rest/datastore/`,
      auth: { query: 'Authorization', secret: token },
    },
    redshift: redshift.connection,
    google: google.connection,
  };
  const temporal = { ...stack.temporal, taskQueue: 'weather', tls: false };
  kept(await startWorker({ ...temporal, config: { connections } }));
  const drayage = await connect(temporal);
  stops.unshift(() => drayage.close());

  await Promise.all([intoRedshift(drayage), intoBigQuery(drayage)]);
  const sql = 'SELECT station_id, name, observed_at, latitude, temperature FROM stations ORDER BY 1 LIMIT 3';
  console.table((await drayage.run('runRedshiftSql', { sql })).rows);
  const [inRedshift] = await redshift.query<{ n: string }>('SELECT count(*) AS n FROM stations');
  const [inBigQuery] = await google.query<{ n: string }>('SELECT count(*) AS n FROM weather.stations');
  console.log(`Redshift: ${inRedshift?.n} stations\nBigQuery: ${inBigQuery?.n} stations`);

  const all = await histories(drayage);
  const holding = (text: string): number => all.filter((history) => history.includes(text)).length;
  console.log(`Of ${all.length} histories, ${holding(key)} name the response and ${holding(token)} hold the token.`);
  if (holding(token) > 0) process.exitCode = 1;
} finally {
  for (const stop of stops) await stop();
}
