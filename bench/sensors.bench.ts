import pMap from 'p-map';
import { startVirtualBucket } from '../test/support/virtual-bucket.js';
import { atEnd, deploy, seconds } from './support/harness.js';

const SENSORS = 10_000;

/** What waiting costs: many sensors on one worker, each between two checks. */
export default async function sensors(): Promise<void> {
  const bucket = await startVirtualBucket(0, 'http://127.0.0.1');
  atEnd(bucket.stop);
  const { client, peakWorkerMb } = await deploy({ AWS_ENDPOINT_URL: bucket.url });
  const startWaiting = async (): Promise<void> => {
    const run = await client.start('waitForStablePrefix', { prefix: 's3://virtual/in/', checkEvery: '1h' });
    const request = {
      namespace: client.temporal.options.namespace,
      execution: { workflowId: run.id },
      waitNewEvent: true,
    };
    // Follows the history up to its timer, after which the sensor holds no task and no slot.
    for (let nextPageToken: Uint8Array | undefined; ;) {
      const page = await client.temporal.workflowService.getWorkflowExecutionHistory({ ...request, nextPageToken });
      if (page.history?.events?.some((event) => event.timerStartedEventAttributes)) return;
      ({ nextPageToken } = page);
    }
  };
  const took = await seconds(() => pMap(Array.from({ length: SENSORS }), startWaiting, { concurrency: 50 }));
  console.log(
    `  ${SENSORS} sensors made ${bucket.listingsBegun} checks and reached their timers in ${took.toFixed(0)} s`,
  );
  console.log(`  Worker's peak memory: ${await peakWorkerMb()} MB`);
}
