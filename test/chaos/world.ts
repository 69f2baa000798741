// The services that the fleet talks to, each behind a proxy that knows which run a call belongs to.
import { startAwsFront } from '../../src/sandbox/aws-front.js';
import { startAthena, startEmr, startGlue } from '../jobs/services.js';
import { startGoogle } from '../stand-ins/google/index.js';
import { startRedshift } from '../stand-ins/redshift/index.js';
import { putObjects, s3 } from '../support/aws.js';
import { serve, startProxy } from '../support/proxy.js';
import { atEnd, stack } from '../support/stack.js';

/** Every secret in every connection starts so. */
export const PLANTED = 'planted-secret';

export async function startWorld(names) {
  const front = await startAwsFront(stack.motoUrl);
  atEnd(front.stop);
  const started = [];
  const ledger = await startProxy(front.url);
  ledger.rule(async ({ action, forward }) => {
    if (action !== 'ImportTable' && action !== 'StartBulkPutItems') return undefined;
    const answer = await forward();
    if (answer.status === 200) started.push(String(answer.body));
    return answer;
  });
  const aws = await startProxy(ledger.url);
  const [redshift, google] = await Promise.all([startRedshift(stack.aws), startGoogle()]);
  atEnd(() => Promise.all([redshift.stop(), google.stop()]));
  const { storageEmulator, bigQueryEmulator } = google.connection;
  const [warehouse, storage, bigQuery] = await Promise.all(
    [redshift.url, storageEmulator, bigQueryEmulator].map(startProxy),
  );
  const googleDataset = 'chaos';
  const datasetReference = { projectId: google.connection.project, datasetId: googleDataset };
  const datasets = `${bigQueryEmulator}/bigquery/v2/projects/${google.connection.project}/datasets`;
  await fetch(datasets, { method: 'POST', body: JSON.stringify({ datasetReference }) });
  const pages = new Map();
  const web = await startProxy(await serve(({ url }, response) => response.end(pages.get(url.split('?')[0]))));
  const [glue, athena, emr] = await Promise.all([startGlue(), startAthena(), startEmr()]);
  const proxies = [aws, warehouse, storage, bigQuery, web, glue, athena, emr];

  const connections = {
    google: { ...google.connection, storageEmulator: storage.url, bigQueryEmulator: bigQuery.url },
    web: { type: 'http', baseUrl: web.url, auth: { query: 'token', secret: `${PLANTED}-http` } },
  };
  const programs = {
    copy: 'cp',
    secretive: { command: ['printenv', 'TOKEN'], env: { TOKEN: `${PLANTED}-program` } },
  };
  for (const name of names) {
    // The key id is the run's name, and each signed call carries it.
    connections[name] = {
      accessKeyId: `key-${name}`,
      secretAccessKey: `${PLANTED}-aws`,
      sessionToken: `${PLANTED}-session`,
    };
    connections[`redshift-${name}`] = { ...redshift.connection, endpoint: warehouse.url, aws: name };
  }

  return {
    /** How many imports and bulk puts the service has started for a run. */
    jobsStartedBy(name) {
      return new Set(
        started
          .filter((answer) => answer.includes(name))
          .map((answer) => /"(Import|BulkOperation)Arn":"[^"]+/.exec(answer)[0]),
      ).size;
    },

    env: {
      AWS_ENDPOINT_URL: aws.url,
      AWS_ENDPOINT_URL_GLUE: glue.url,
      AWS_ENDPOINT_URL_ATHENA: athena.url,
      AWS_ENDPOINT_URL_EMR_SERVERLESS: emr.url,
    },
    config: { connections, programs },
    sql: () => JSON.stringify(redshift.statements),
    /** Applies a proxy rule to the calls of one run. */
    watch(name, rule) {
      const mark = new RegExp(name.replaceAll('-', '[-_]'));
      const isOurs = ({ headers, url, body }) => mark.test(`${headers.authorization} ${url} ${body.subarray(0, 4000)}`);
      for (const proxy of proxies) proxy.rule((call) => (isOurs(call) ? rule(call) : undefined));
    },
    /** What a scenario may use. */
    forRun: (name) => ({
      name,
      redshift,
      google,
      googleDataset,
      glue,
      athena,
      emr,
      /** Serves a body on the connection `web`, and returns its path. */
      web: (body) => pages.set(`/${name}`, body) && `/${name}`,
      /** Makes the run's bucket, and returns its URL. */
      async bucket(objects = {}) {
        await s3.createBucket({ Bucket: name });
        await putObjects(name, objects);
        return `s3://${name}/`;
      },
    }),
  };
}
