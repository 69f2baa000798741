// Files land in a bucket of a local AWS, whose own notifications start two pipelines.
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Glue } from '@aws-sdk/client-glue';
import { S3 } from '@aws-sdk/client-s3';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { startSandbox } from 'drayage/testing';
import { defineTaskType, z } from 'drayage/worker';
import { parquetReadObjects } from 'hyparquet';

interface Checked {
  urls: string[];
  rows: object[];
}

const UPLOADS = {
  'incoming/sign-ups march.csv':
    'user_id,signup_date,email\n1,2024-03-01,Ann@Example.com\n2,2024-03-09,BO@example.com\n3,2024-03-30,cy@example.com\n',
  'incoming/sign-ups+april.csv':
    'user_id,signup_date,email\n4,2024-04-02,Di@example.com\n5,2024-04-17,ED@example.com\n',
  'incoming/notes.txt': 'Not a CSV, so it starts nothing.',
  'for-glue/large.csv': 'user_id\n6\n',
};
const RUNS_EXPECTED = 3;

const beside = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

/** The last step: a reader that is not Drayage's must find as many rows as were written. */
const checkParquet = defineTaskType({
  input: z.object({ folder: z.string(), rows: z.number() }),
  async run({ folder, rows: expected }): Promise<Checked> {
    const { Contents = [] } = await s3.listObjectsV2({ Bucket: 'lake', Prefix: folder.replace('s3://lake/', '') });
    const rows: object[] = [];
    for (const { Key } of Contents) {
      const bytes = await (await s3.getObject({ Bucket: 'lake', Key })).Body?.transformToByteArray();
      rows.push(...(await parquetReadObjects({ file: new Uint8Array(bytes ?? []).buffer })));
    }
    if (rows.length !== expected) throw new Error(`${folder} holds ${rows.length} rows, and not ${expected}.`);
    return { urls: Contents.map(({ Key }) => `s3://lake/${Key}`), rows };
  },
});

console.log('Starting Temporal, a local AWS and a worker...');
Runtime.install({ logger: new DefaultLogger('ERROR') });
const sandbox = await startSandbox({ taskTypes: { checkParquet } });
const { drayage } = sandbox;
const s3 = new S3(sandbox.aws);

async function pipelineRuns(): Promise<{ id: string; label: string }[]> {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(200)) {
    const runs = (await drayage.list({ limit: 100 })).filter(({ operation }) => operation === 'runPipeline');
    if (runs.length >= RUNS_EXPECTED) return runs.map(({ id, label = '' }) => ({ id, label }));
  }
  throw new Error('The uploads did not start their runs within a minute.');
}

try {
  await s3.createBucket({ Bucket: 'lake' });
  await s3.putObject({ Bucket: 'lake', Key: 'config/mapping.json', Body: await readFile(beside('mapping.json')) });
  // `dray trigger setup FILE` and `dray pipeline sync` do the same.
  const { changes } = await drayage.run('setUpTriggerQueue', {
    folder: 's3://lake/',
    suffix: '.csv',
    queue: 'lake-events',
  });
  await drayage.pipelines.sync([beside('sign-ups.yaml'), beside('on-glue.yaml')]);
  console.log(changes.join('\n'));

  for (const [Key, Body] of Object.entries(UPLOADS)) await s3.putObject({ Bucket: 'lake', Key, Body });
  console.log(`Uploaded ${Object.keys(UPLOADS).length} files.`);
  for (const { id, label } of (await pipelineRuns()).sort((left, right) => (left.label < right.label ? -1 : 1))) {
    const { tasks } = await drayage.pipelines.results(id);
    const failed = Object.values(tasks).find(({ error }) => error)?.error;
    if (failed) throw new Error(failed.message);
    const checked = tasks.check?.result as Checked | undefined;
    if (checked) {
      console.log(`\n${label}: ${checked.rows.length} rows, checked, in\n${checked.urls.join('\n')}`);
      console.table(checked.rows);
    } else {
      const { JobRuns: [run] = [] } = await new Glue(sandbox.aws).getJobRuns({ JobName: 'to-parquet' });
      console.log(`\n${label}: a Glue run with\n${JSON.stringify(run?.Arguments)}`);
    }
  }
} finally {
  await sandbox.stop();
}
