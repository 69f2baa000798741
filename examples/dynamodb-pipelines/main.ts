// Pipelines from the three DynamoDB tables, on a local Temporal, a local AWS and a stand-in for Redshift.
import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocument } from '@aws-sdk/lib-dynamodb';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { connect } from 'drayage/client';
import { startStack } from 'drayage/testing';
import { startWorker } from 'drayage/worker';
import { execa } from 'execa';
import { startRedshift } from '../../test/stand-ins/redshift/index.js';
import { ordersJob, reportJob, schedule, tasks } from './items.js';

console.log('Starting Temporal, a local AWS and a stand-in for Redshift...');
Runtime.install({ logger: new DefaultLogger('ERROR') });
const stack = await startStack();
const endings: (() => Promise<unknown>)[] = [() => stack.stop()];
// From here on this process, and each dray that it starts, sees only the local stack.
for (const name of Object.keys(process.env))
  if (/^(AWS_(?!SDK)|TEMPORAL_|DRAYAGE_CONFIG)/.test(name)) delete process.env[name];
Object.assign(process.env, stack.env);

async function dray(...args: string[]): Promise<void> {
  console.log(`\n$ dray ${args.join(' ')}`);
  await execa(process.execPath, ['dist/cli/main.js', ...args], { stdio: 'inherit' });
}

async function until(condition: () => Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + 60_000; !(await condition()); await sleep(200)) {
    if (Date.now() > deadline) throw new Error('The edit did not take effect within a minute.');
  }
}

try {
  const redshift = await startRedshift(stack.aws);
  endings.push(() => redshift.stop());
  const documents = DynamoDBDocument.from(new DynamoDBClient(stack.aws));
  const put = (TableName: string, Item: Record<string, unknown>): Promise<unknown> =>
    documents.put({ TableName, Item });
  const report = (): Promise<object[]> => redshift.query('SELECT * FROM report ORDER BY drink');

  await dray('pipeline', 'init-tables');
  await Promise.all(tasks.map((task) => put('mwaa_task', task)));
  await Promise.all([put('mwaa_job', ordersJob), put('mwaa_job', reportJob), put('mwaa_scheduler', schedule)]);
  await dray('pipeline', 'sync', '--dynamodb');

  const config = { connections: { warehouse: redshift.connection }, pipelineTables: { checkEvery: '1s' } };
  const [worker, drayage] = await Promise.all([startWorker({ config }), connect()]);
  endings.push(() => Promise.all([worker.stop(), drayage.close()]));
  const listed = async (): Promise<{ state?: string; note?: string }> => (await drayage.pipelines.list())[0] ?? {};

  console.log('\nRunning "bar" by name. Redshift got, in order:');
  await drayage.run('runPipeline', { name: 'bar' }, { id: 'bar-by-hand' });
  for (const { sql } of redshift.statements.flatMap(({ parts }) => parts)) console.log(`  ${sql.slice(0, 90)}`);
  console.table(await report());
  await dray('pipeline', 'graph', '--run', 'bar-by-hand');

  console.log('\nEditing two items: the report takes only drinks with 5 glasses, and the schedule fires every 3 s.');
  await put('mwaa_job', { ...reportJob, job_params: '{"least": 5}' });
  await put('mwaa_scheduler', { ...schedule, schedule_params: '{"schedule_interval":"@every 3s"}' });
  await until(async () => (await report()).length === 1);
  console.log('The schedule has fired, with no sync and no restart:');
  console.table(await report());

  console.log('\nDisabling the schedule.');
  await put('mwaa_scheduler', { ...schedule, status: 0 });
  await until(async () => (await listed()).state === 'paused');
  await dray('pipeline', 'list');
} finally {
  for (const end of endings.toReversed()) await end();
}
