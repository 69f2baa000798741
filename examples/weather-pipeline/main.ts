// The weather job as a pipeline file. Every service is a local stand-in.
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { S3 } from '@aws-sdk/client-s3';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { connect } from 'drayage/client';
import { startStack } from 'drayage/testing';
import { startWorker } from 'drayage/worker';
import { startGoogle } from '../../test/stand-ins/google/index.js';
import { startRedshift } from '../../test/stand-ins/redshift/index.js';
import { serveWeather } from '../weather/api.js';

console.log('Starting Temporal, a worker, and stand-ins for the API, AWS and Google...');
Runtime.install({ logger: new DefaultLogger('ERROR') });
const token = `CWA-${randomUUID()}`;
const stack = await startStack();
const [api, redshift, google] = await Promise.all([serveWeather(token), startRedshift(stack.aws), startGoogle()]);
const { endpoint, region, credentials } = stack.aws;
const config = {
  connections: {
    default: { endpoint, region, accessKeyId: credentials.accessKeyId, secretAccessKey: credentials.secretAccessKey },
    cwa: {
      type: 'http',
      baseUrl: `${api.url}/api/v1/rest/datastore/`,
      auth: { query: 'Authorization', secret: token },
    },
    testRedshift: redshift.connection,
    testGoogle: google.connection,
  },
  environments: {
    test: { variables: { bucket: 'weather' }, connections: { redshift: 'testRedshift', google: 'testGoogle' } },
  },
};
const temporal = { ...stack.temporal, taskQueue: 'weather', tls: false };
const [worker, drayage] = await Promise.all([startWorker({ ...temporal, config }), connect(temporal)]);

try {
  await new S3(stack.aws).createBucket({ Bucket: 'weather' });
  google.buckets.create('weather');
  const file = fileURLToPath(new URL('weather.yaml', import.meta.url));
  const { tasks } = await drayage.run('runPipeline', { file, environment: 'test' });
  for (const [name, { state }] of Object.entries(tasks)) console.log(`${name}: ${state}`);
  const [inRedshift] = await redshift.query<{ n: string }>('SELECT count(*) AS n FROM stations');
  const [inBigQuery] = await google.query<{ n: string }>('SELECT count(*) AS n FROM weather.stations');
  console.log(`Redshift: ${inRedshift?.n} stations\nBigQuery: ${inBigQuery?.n} stations`);
} finally {
  await Promise.all([worker.stop(), drayage.close()]);
  await Promise.all([api, redshift, google, stack].map((service) => service.stop()));
}
