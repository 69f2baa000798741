import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { startVirtualBucket } from '../test/support/virtual-bucket.js';
import { type Stage, startStage } from './dynamodb/stage.js';
import { atEnd, deploy, scratchFolder, seconds } from './support/harness.js';

const OBJECTS = 50_000;
const LOADS = 20;
const ROWS_PER_LOAD = 250_000;

async function megabytesIn(folder: string): Promise<number> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const sizes = await Promise.all(
    names.map((name) =>
      stat(join(folder, name)).then(
        ({ size }) => size,
        () => 0,
      ),
    ),
  );
  return Math.round(sizes.reduce((sum, size) => sum + size, 0) / 2 ** 20);
}

async function manyObjects({ env, rate }: Stage): Promise<void> {
  const bucket = await startVirtualBucket(OBJECTS, env.AWS_ENDPOINT_URL_S3 ?? '');
  atEnd(bucket.stop);
  const { client, peakWorkerMb } = await deploy({ ...env, AWS_ENDPOINT_URL_S3: bucket.url });
  const run = await client.start('loadIntoTable', { source: 's3://virtual/in/', table: 'target' });
  const perSecond = await rate(OBJECTS, () => seconds(() => run.result()));
  const { historyLength, historySize = 0 } = await run.handle.describe();
  const history = `${historyLength} events and ${Math.round(historySize / 1024)} KB in the run's own history`;
  console.log(`  A load of ${OBJECTS} objects: ${perSecond} a second, ${history}, ${await peakWorkerMb()} MB`);
}

async function manyLoads({ env, rate, upload, s3 }: Stage): Promise<void> {
  const scratch = await scratchFolder();
  const { client, peakWorkerMb } = await deploy({ ...env, DRAYAGE_SCRATCH_DIR: scratch });
  const CopySource = `bench/${await upload(ROWS_PER_LOAD)}`;
  const keys = Array.from({ length: LOADS }, (_, index) => `load-${index}.csv`);
  await pMap(keys, (Key) => s3.copyObject({ Bucket: 'bench', Key, CopySource }), { concurrency: 2 });

  let [loading, slowestSensor, mostScratch] = [true, 0, 0];
  const loads = (): Promise<unknown> =>
    Promise.all(keys.map((key) => client.run('loadIntoTable', { source: `s3://bench/${key}`, table: 'target' })));
  const loaded = rate(LOADS * ROWS_PER_LOAD, () => seconds(loads)).finally(() => (loading = false));
  while (loading) {
    const took = await seconds(() => client.run('waitForKeys', { keys: [`s3://${CopySource}`] }));
    [slowestSensor, mostScratch] = [Math.max(slowestSensor, took), Math.max(mostScratch, await megabytesIn(scratch))];
    await sleep(2000);
  }
  console.log(`  ${LOADS} loads of ${ROWS_PER_LOAD} rows at once: ${await loaded} items/s, ${await peakWorkerMb()} MB`);
  console.log(
    `  Meanwhile the slowest sensor took ${slowestSensor.toFixed(1)} s, and scratch peaked at ${mostScratch} MB`,
  );
}

export default async function scale(): Promise<void> {
  const stage = await startStage(0);
  await manyObjects(stage);
  await manyLoads(stage);
}
