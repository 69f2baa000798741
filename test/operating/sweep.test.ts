import { expect, test } from 'vitest';
import { csvOf, faultyAws } from '../dynamodb/support.js';
import { makeBucket, makeTable, scanItems, tablesLike } from '../support/aws.js';
import { deploy, eventually, openChildren, unique } from '../support/stack.js';

const { env, holdImport } = await faultyAws();
const { drayage, dray } = await deploy({ env });
const source = `s3://${await makeBucket({ 'a.csv': csvOf(2) })}/a.csv`;

async function startWithoutJanitor(operation, input) {
  const held = holdImport(input.table);
  const run = await drayage.start(operation, { source, ...input });
  await held.reached;
  await eventually(() => openChildren(drayage, run)).toHaveLength(1);
  const [janitor] = await openChildren(drayage, run);
  await drayage.temporal.workflow.getHandle(janitor).terminate();
  await eventually(() => openChildren(drayage, run)).toEqual([]);
  return { run, held };
}

const leftBy = async ({ id }, ...flags) =>
  JSON.parse((await dray(['sweep', '--json', ...flags])).stdout).filter(({ run }) => run === id);

test('it lists and removes what a closed run left, and nothing that merely looks like it', async () => {
  const table = await makeTable();
  const lookalike = await makeTable({ id: 'S' }, { TableName: `tmp_${table}_${'0'.repeat(20)}` });
  const { run, held } = await startWithoutJanitor('importToExistingTable', { table });
  expect(await leftBy(run)).toEqual([]);
  await run.handle.terminate();
  held.open();
  expect(await leftBy(run)).toMatchObject([{ what: [expect.stringContaining(`table tmp_${table}_`)] }]);
  expect(await tablesLike(`tmp_${table}`)).toHaveLength(2);
  await leftBy(run, '--remove');
  await eventually(() => tablesLike(`tmp_${table}`)).toEqual([lookalike]);
  expect(await leftBy(run)).toEqual([]);
});

test('it leaves a table that the run decided to keep after its janitor had died', async () => {
  const table = unique('table');
  const { run, held } = await startWithoutJanitor('importToNewTable', {
    table,
    partitionKey: 'id',
    deleteOnError: true,
  });
  held.open();
  await run.result();
  expect(await leftBy(run, '--remove')).toEqual([]);
  expect(await scanItems(table)).toHaveLength(2);
});
