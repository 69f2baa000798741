import { isSafeNumber, parse } from 'lossless-json';
import { loadConfig } from '../../src/connections/config.js';
import { Connections } from '../../src/connections/connections.js';
import { bigQueryClient, storageClient } from '../../src/connections/google.js';
import { startGoogle } from '../stand-ins/google/index.js';
import { startProxy } from '../support/proxy.js';
import { atEnd, deploy, unique } from '../support/stack.js';

/** A connection to a real project, as JSON. Tests that inject faults are then skipped. */
export const REAL = process.env.DRAYAGE_TEST_GOOGLE;

async function standIn() {
  const google = await startGoogle();
  atEnd(google.stop);
  const proxy = await startProxy(google.connection.bigQueryEmulator);
  return { google, proxy, connection: { ...google.connection, bigQueryEmulator: proxy.url } };
}

/** A project with one dataset, and a worker whose connection `google` leads there. */
export async function deployGoogle() {
  const { google, proxy, connection } = REAL
    ? { connection: { type: 'google', ...JSON.parse(REAL) } }
    : await standIn();
  const config = { connections: { google: connection } };
  const connections = new Connections(await loadConfig(config));
  const [bigQuery, storage] = [await bigQueryClient(connections, 'google'), await storageClient(connections, 'google')];
  const location = 'asia-east1';
  const datasetName = () => {
    const name = unique('drayage_test').replace('-', '_');
    if (REAL) atEnd(() => bigQuery.dataset(name).delete({ force: true, ignoreNotFound: true }));
    return name;
  };
  const [dataset] = await bigQuery.createDataset(datasetName(), { location });
  return {
    ...(await deploy({ config })),
    google,
    proxy,
    datasetName,
    tableName: () => `${dataset.id}.${unique('t')}`,

    /** A new bucket that holds `objects`, as a URL. */
    bucket: async (objects = {}) => {
      const bucket = storage.bucket(unique('drayage-test'));
      if (REAL) {
        await bucket.create({ location });
        atEnd(() => bucket.deleteFiles().then(() => bucket.delete()));
      } else google.buckets.create(bucket.name);
      for (const [key, content] of Object.entries(objects)) await bucket.file(key).save(content);
      return `gs://${bucket.name}/`;
    },

    keysOf: async (url) => (await storage.bucket(url.split('/')[2]).getFiles())[0].map(({ name }) => name),

    describe: async (table) => (await dataset.table(table.split('.')[1]).getMetadata())[0],

    /** In the order of their JSON. Numbers that a double would round are text. */
    rowsOf: async (table) => {
      const [job] = await bigQuery.createQueryJob({
        query: `SELECT TO_JSON_STRING(t) FROM \`${table}\` AS t`,
        location,
      });
      const texts = (await job.getQueryResults())[0].flatMap(Object.values).sort((a, b) => a.localeCompare(b));
      return texts.map((text) => parse(text, null, (digits) => (isSafeNumber(digits) ? Number(digits) : digits)));
    },
  };
}
