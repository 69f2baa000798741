import { describe, expect, test } from 'vitest';
import { listKeys, makeBucket, makeTable, scanItems, tablesLike } from '../support/aws.js';
import { awsError, gate } from '../support/proxy.js';
import { deploy, eventually, failureOf, openChildren, unique } from '../support/stack.js';
import { csvOf, faultyAws, isWriteTo, tableOf } from './support.js';

const { proxy, env, importsOf, holdImport } = await faultyAws();
const shared = await deploy({ env });

/** The neighbour forces staged copies, so that each case has both kinds of leftover. */
async function prepare(content = csvOf(60)) {
  const [bucket, table] = await Promise.all([makeBucket({ 'a.csv': content, 'a.csv.bak': '' }), makeTable()]);
  const leftovers = async () => [...(await tablesLike(`tmp_${table}`)), ...(await listKeys(bucket, '.drayage/'))];
  return { table, leftovers, input: { source: `s3://${bucket}/a.csv`, table } };
}

function holdCalls(matches) {
  const held = gate();
  proxy.rule((call) => (matches(call) ? held.pass() : undefined));
  return held;
}

const MOMENTS = {
  'the import has no table yet': (table) => holdImport(`tmp_${table}`, 'CreateTable'),
  'the import is filling its table': (table) => holdImport(`tmp_${table}`),
  'the copy runs': (table) => holdCalls(isWriteTo(table)),
};

/** Resolves once a cleanup has looked at the import, and so has had its chance to give up too early. */
async function cleanupHasLooked({ temporal }, id) {
  const looked = async () => {
    const query = `WorkflowId STARTS_WITH '${id}'`;
    for await (const { history } of temporal.workflow.list({ query }).intoHistories()) {
      const scheduled = history.events.find(
        (event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'drayage.cleanUpImport',
      );
      const isItsEnd = (event) =>
        event.activityTaskCompletedEventAttributes?.scheduledEventId.equals(scheduled.eventId);
      if (scheduled && history.events.some(isItsEnd)) return true;
    }
    return false;
  };
  await eventually(looked, { interval: 500 }).toBe(true);
}

describe.concurrent('the temp table and staged objects go', () => {
  const { drayage } = shared;

  test('on success, and the janitor goes too', async () => {
    const { input, leftovers } = await prepare();
    const run = await drayage.start('importToExistingTable', input);
    await run.result();
    expect(await leftovers()).toEqual([]);
    await eventually(() => openChildren(drayage, run)).toEqual([]);
  });

  test('on a failed import, which leaves the target untouched', async () => {
    const { input, table, leftovers } = await prepare(`${csvOf(60)}61,too,many\n`);
    const error = await failureOf(drayage.run('importToExistingTable', input));
    expect(error).toMatchObject({
      type: 'ImportFailed',
      message: expect.stringContaining(`Nothing was written to ${table}`),
    });
    expect([await leftovers(), await scanItems(table)]).toEqual([[], []]);
  });

  test('on a failed copy', async () => {
    const { input, table, leftovers } = await prepare();
    proxy.rule((call) => (isWriteTo(table)(call) ? awsError('AccessDeniedException') : undefined));
    expect((await failureOf(drayage.run('importToExistingTable', input))).type).toBe('AccessDenied');
    expect(await leftovers()).toEqual([]);
  });

  test('on its own timeout, once the import has ended', async () => {
    const { input, table, leftovers } = await prepare();
    const held = MOMENTS['the import has no table yet'](table);
    const run = await drayage.start('importToExistingTable', { ...input, timeout: '1s' });
    await cleanupHasLooked(drayage, run.id);
    expect(await leftovers()).toHaveLength(1);
    held.open();
    expect((await failureOf(run.result())).type).toBe('Timeout');
    expect([await leftovers(), await scanItems(table)]).toEqual([[], []]);
  });

  describe.each(Object.keys(MOMENTS))('while %s', (moment) => {
    const importing = moment !== 'the copy runs';

    test('on cancel, before the run ends', async () => {
      const { input, table, leftovers } = await prepare();
      const held = MOMENTS[moment](table);
      const run = await drayage.start('importToExistingTable', input);
      await held.reached;
      await run.cancel();
      if (importing) await cleanupHasLooked(drayage, run.id);
      held.open();
      expect((await failureOf(run.result())).type).toBe('Cancelled');
      expect(await leftovers()).toEqual([]);
    });

    test.each(['terminate', 'a Temporal timeout'])('on %s', async (ending) => {
      const { input, table, leftovers } = await prepare();
      const held = MOMENTS[moment](table);
      const handle = await drayage.temporal.workflow.start('importToExistingTable', {
        args: [input],
        taskQueue: shared.taskQueue,
        workflowId: unique('run'),
        workflowExecutionTimeout: ending === 'terminate' ? undefined : '30s',
      });
      await held.reached;
      if (ending === 'terminate') await handle.terminate();
      await failureOf(handle.result());
      await cleanupHasLooked(drayage, handle.workflowId);
      if (importing) expect(await leftovers()).not.toEqual([]);
      held.open();
      await eventually(() => importsOf(table)).toMatchObject([{ ImportStatus: 'COMPLETED' }]);
      await eventually(leftovers).toEqual([]);
    });

    test('after kill -9, and the run completes with one import', async () => {
      const { input, table, leftovers } = await prepare();
      const own = await deploy({ env });
      const held = MOMENTS[moment](table);
      const run = await own.drayage.start('importToExistingTable', input);
      await held.reached;
      await own.worker.kill();
      held.open();
      await own.startWorker();
      expect((await run.result()).itemsWritten).toBe(60);
      expect([await leftovers(), (await scanItems(table)).length, (await importsOf(table)).length]).toEqual([
        [],
        60,
        1,
      ]);
    });
  });

  test('when the import starts only after terminate and the first cleanup', async () => {
    const { input, table, leftovers } = await prepare();
    const held = holdCalls((call) => call.action === 'ImportTable' && tableOf(call).includes(table));
    const run = await drayage.start('importToExistingTable', input);
    await held.reached;
    await run.handle.terminate();
    await eventually(leftovers).toEqual([]);
    held.open();
    await eventually(leftovers).toHaveLength(1);
    await eventually(leftovers).toEqual([]);
    await eventually(() => openChildren(drayage, run)).toEqual([]);
  });

  test('by the janitor, when the run itself may not delete; the result warns of it', async () => {
    const { input, table, leftovers } = await prepare();
    const allow = proxy.rule((call) =>
      call.action === 'DeleteTable' && tableOf(call).includes(table) ? awsError('AccessDeniedException') : undefined,
    );
    const { warnings } = await drayage.run('importToExistingTable', input);
    expect(warnings).toEqual([expect.stringMatching(/janitor keeps trying.*access is denied/)]);
    allow();
    await eventually(leftovers).toEqual([]);
  });

  test('but not on a reset, after which the work goes on', async () => {
    const { input, table, leftovers } = await prepare();
    const held = holdImport(`tmp_${table}`);
    const run = await drayage.start('importToExistingTable', input);
    const history = async () => (await run.handle.fetchHistory()).events;
    await eventually(async () => (await history()).some((event) => event.timerFiredEventAttributes)).toBe(true);
    await drayage.temporal.workflowService.resetWorkflowExecution({
      namespace: drayage.temporal.options.namespace,
      workflowExecution: { workflowId: run.id },
      workflowTaskFinishEventId: (await history()).findLast((event) => event.workflowTaskCompletedEventAttributes)
        .eventId,
      requestId: unique('reset'),
    });
    held.open();
    expect((await drayage.getRun(run.id).result()).itemsWritten).toBe(60);
    expect([await leftovers(), (await importsOf(table)).length]).toEqual([[], 1]);
  });
});
