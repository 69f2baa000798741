import { describe, expect, test } from 'vitest';
import { listKeys, makeBucket, makeTable, scanItems } from '../support/aws.js';
import { awsError, gate, LOST } from '../support/proxy.js';
import { deploy, eventually, failureOf } from '../support/stack.js';
import { csvOf, faultyAws, isWriteTo, putsOf, tableOf } from './support.js';

const { proxy, service, env } = await faultyAws();
const { drayage } = await deploy({ env });

async function prepare(content, overrides) {
  const [bucket, table] = await Promise.all([makeBucket({ 'a.csv': content }), makeTable({ id: 'S' }, overrides)]);
  return { bucket, table, input: { source: `s3://${bucket}/a.csv`, table } };
}

describe.concurrent('bulkPutIntoTable', () => {
  test('puts typed, de-duplicated items once, though the reply to its start is lost', async () => {
    const { bucket, table, input } = await prepare('id,n\n1,1\n2,2\n1,3\n');
    let lost = false;
    proxy.rule(async (call) => {
      if (call.action !== 'StartBulkPutItems' || tableOf(call) !== table || lost) return undefined;
      lost = true;
      await call.forward();
      return LOST;
    });
    const result = await drayage.run('bulkPutIntoTable', {
      ...input,
      columns: { n: 'number' },
      maxWriteUnitsPerSecond: 2000,
    });
    expect(result).toMatchObject({ itemsWritten: 2, duplicates: 1, rejected: 0, bulkOperationArn: expect.any(String) });
    expect((await scanItems(table)).map(({ n }) => n.N)).toEqual(['3', '2']);
    expect([service.calls.filter(isWriteTo(table)).length, await listKeys(bucket)]).toEqual([1, ['a.csv']]);
    expect(proxy.calls.findLast((call) => tableOf(call) === table).input.MaxWriteRequestUnits).toBe(2000);
  });

  test.each(['cancel', 'terminate'])('shows progress, and %s stops it', async (ending) => {
    const { bucket, table, input } = await prepare(csvOf(200));
    const held = gate();
    service.rule((call) =>
      isWriteTo(table)(call) && service.calls.filter(isWriteTo(table)).length > 2 ? held.pass() : undefined,
    );
    const run = await drayage.start('bulkPutIntoTable', input);
    await eventually(() => run.progress()).toMatchObject({
      done: 50,
      total: 200,
      phase: expect.stringContaining('bulk put'),
    });
    const {
      input: { BulkOperationArn },
    } = await findDescribe(run);
    await run.handle[ending]();
    const isCancel = (call) =>
      call.action === 'CancelBulkOperation' && call.input.BulkOperationArn === BulkOperationArn;
    await eventually(() => proxy.calls.some(isCancel)).toBe(true);
    expect(await listKeys(bucket, '.drayage/')).toHaveLength(1);
    held.open();
    await failureOf(run.result());
    await eventually(() => listKeys(bucket)).toEqual(['a.csv']);
    expect(await scanItems(table)).toHaveLength(75);
  });

  async function findDescribe(run) {
    const { events } = await run.handle.fetchHistory();
    const describing = events.findLast(
      (event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'drayage.describeBulkPut',
    );
    const { arn } = JSON.parse(Buffer.from(describing.activityTaskScheduledEventAttributes.input.payloads[0].data));
    return proxy.calls.find((call) => call.input?.BulkOperationArn === arn);
  }

  test('items that DynamoDB refuses fail the run, which names its report', async () => {
    const { bucket, table, input } = await prepare(csvOf(3));
    const holdsTwo = (call) => putsOf(call).some(({ PutRequest }) => PutRequest.Item.id.S === '2');
    service.rule((call) => (isWriteTo(table)(call) && holdsTwo(call) ? awsError('ValidationException') : undefined));
    const error = await failureOf(drayage.run('bulkPutIntoTable', input));
    expect(error).toMatchObject({ type: 'BulkPutFailed', message: expect.stringContaining('2 of 3 items') });
    const [report, ...others] = await listKeys(bucket, '.drayage/');
    expect([`s3://${bucket}/${report}`, others]).toEqual([expect.stringContaining(error.details.report), []]);
  });

  test('a table too small for its lowest rate is refused', async () => {
    const { input } = await prepare(csvOf(3), {
      ProvisionedThroughput: { ReadCapacityUnits: 1, WriteCapacityUnits: 100 },
    });
    expect((await failureOf(drayage.run('bulkPutIntoTable', input))).type).toBe('TableTooSmall');
  });
});
