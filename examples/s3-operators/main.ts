// Runs the workflow beside this file twice: to its end, and with a step that fails.
import { readFile, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { S3 } from '@aws-sdk/client-s3';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { startSandbox } from 'drayage/testing';
import type { tour } from './workflows.js';

console.log('Starting Temporal, a local AWS and a worker...');
Runtime.install({ logger: new DefaultLogger('ERROR') });
const sandbox = await startSandbox({
  workflowsPath: fileURLToPath(new URL('workflows.ts', import.meta.url)),
  transforms: {
    upper: async ({ inputPath, outputPath }) =>
      writeFile(outputPath, (await readFile(inputPath, 'utf8')).toUpperCase()),
  },
});
const { temporal, taskQueue } = sandbox.drayage;

async function runTour(bucket: string, select: string): Promise<void> {
  console.log(`\n${select}`);
  const lines = await temporal.workflow
    .execute<typeof tour>('tour', { taskQueue, workflowId: bucket, args: [bucket, select] })
    .catch((error: Error) => [`Failed: ${((error.cause as Error).cause as Error).message.split('\n')[0]}`]);
  const { Buckets = [] } = await new S3(sandbox.aws).listBuckets({});
  console.log([...lines, `Buckets left: ${Buckets.length}`].join('\n'));
}

try {
  await runTour('first-tour', "SELECT * FROM s3object s WHERE s.Name = 'Jane'");
  await runTour('second-tour', 'SELECT s.Country FROM s3object s');
} finally {
  await sandbox.stop();
}
