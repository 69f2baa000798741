import { setTimeout as sleep } from 'node:timers/promises';
import { startVirtualBucket } from '../test/support/virtual-bucket.js';
import { atEnd, deploy, seconds, startMinio } from './support/harness.js';

const KEYS = 1_000_000;

/** `waitForStablePrefix` on a million keys: the time, history and memory that it takes to notice one deletion. */
export default async function stablePrefix(): Promise<void> {
  const { url, s3 } = await startMinio();
  await s3.createBucket({ Bucket: 'staging' });
  const bucket = await startVirtualBucket(KEYS, url);
  atEnd(bucket.stop);
  const { client, peakWorkerMb } = await deploy({ AWS_ENDPOINT_URL: bucket.url });

  const input = { prefix: 's3://virtual/in/', allowDelete: false, staging: 's3://staging/', checkEvery: '1s' };
  const run = await client.start('waitForStablePrefix', input);
  const first = await seconds(async () => {
    while (bucket.listingsBegun < 2) await sleep(100);
  });
  bucket.deleted.add(KEYS - 5);
  const outcome = await run.result().catch((error: Error) => error.message);
  const { historyLength, historySize } = await run.handle.describe();
  console.log(`  First check of ${KEYS} keys: ${first.toFixed(1)} s. Then: ${JSON.stringify(outcome)}`);
  console.log(
    `  History: ${historyLength} events, ${historySize} bytes. Worker's peak memory: ${await peakWorkerMb()} MB`,
  );
}
