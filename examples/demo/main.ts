// The three core transfers, on a local Temporal and a local AWS.
import { readFile } from 'node:fs/promises';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { S3 } from '@aws-sdk/client-s3';
import { startSandbox } from 'drayage/testing';

console.log('Starting Temporal, a local AWS and a worker...');
const sandbox = await startSandbox();
const { drayage } = sandbox;
const [s3, dynamodb] = [new S3(sandbox.aws), new DynamoDB(sandbox.aws)];

async function printItems(TableName: string): Promise<void> {
  const { Items = [] } = await dynamodb.scan({ TableName });
  console.table(Items.map((item) => Object.fromEntries(Object.entries(item).map(([name, { S }]) => [name, S]))));
}

try {
  const source = 's3://bar/in/';
  await s3.createBucket({ Bucket: 'bar' });

  console.log(`\nWaiting for ${source} to settle, while a file lands in it.`);
  const settling = await drayage.start('waitForStablePrefix', { prefix: source, quietFor: '2s', checkEvery: '500ms' });
  const Body = await readFile(new URL('cocktails.csv', import.meta.url));
  await s3.putObject({ Bucket: 'bar', Key: 'in/cocktails.csv', Body });
  console.log(`It is quiet, with ${(await settling.result()).objectCount} object.`);

  const created = await drayage.run('importToNewTable', { source, table: 'cocktails', partitionKey: 'cocktail_id' });
  console.log(`\nImported ${created.itemsWritten} items into the new table "cocktails":`);
  await printItems('cocktails');

  await drayage.run('createTable', { table: 'menu', partitionKey: 'cocktail_id' });
  const negroni = { cocktail_id: { S: '9' }, cocktail_name: { S: 'Negroni' }, base_spirit: { S: 'Gin' } };
  await dynamodb.putItem({ TableName: 'menu', Item: negroni });
  const merged = await drayage.run('importToExistingTable', { source, table: 'menu' });
  console.log(`\nImported ${merged.itemsWritten} items into the table "menu", which already held one:`);
  await printItems('menu');

  const { TableNames = [] } = await dynamodb.listTables({});
  const temporary = TableNames.filter((name) => name.startsWith('tmp'));
  console.log(
    `\nTables: ${TableNames.join(', ')}. ${temporary.length === 0 ? 'No temp table remains.' : 'A temp table remains!'}`,
  );
  process.exitCode = temporary.length;
} finally {
  await sandbox.stop();
}
