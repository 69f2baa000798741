import type { BulkPutRequest } from '../../activities/dynamodb/bulk-put.js';
import type { TableFacts } from '../../activities/dynamodb/target.js';
import type { Checked } from '../../operations/catalogue.js';
import { describeRate, type RateRule } from '../../operations/protocol.js';
import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { failure } from '../runtime/failure.js';
import { rejectsPolicy } from '../runtime/rejects.js';
import { runRemoteJob } from '../runtime/remote-job.js';
import { stagingFolder } from '../runtime/staging.js';
import { checkBothEnds } from './load-into-table.js';
import { checkItems, firstUrl, previewSource, refuseStagingOutsideS3, stageItems } from './source-items.js';
import { writeRate } from './writing.js';

const LOWEST_RATE = 1024;

function bulkRate(input: Checked<'bulkPutIntoTable'>, facts: TableFacts): RateRule {
  const rule = writeRate(input, facts);
  if ((rule.perSecond ?? Infinity) >= LOWEST_RATE) return rule;
  throw failure(
    'TableTooSmall',
    `A bulk put writes at least ${LOWEST_RATE} units a second, which is more than ${rule.reason}. ` +
      'Use loadIntoTable, or set maxWriteUnitsPerSecond to let it take that much.',
  );
}

export const bulkPutIntoTable = defineWorkflow('bulkPutIntoTable', {
  async plan(input, run) {
    refuseStagingOutsideS3(run, input);
    const { facts, plan, from } = await checkBothEnds(input);
    const steps = [
      'Check every row, and stage the items',
      `Have DynamoDB put them into ${input.table}, with ${describeRate(bulkRate(input, facts))}`,
      'Remove the staged items',
    ];
    return { steps, ...(await previewSource(run, from, plan)) };
  },

  async run(input, run) {
    refuseStagingOutsideS3(run, input);
    const { table, connection, accelerated } = input;
    const { facts, plan, from } = await checkBothEnds(input);
    const rule = bulkRate(input, facts);
    const checked = await checkItems(run, from, plan);
    const result = { ...checked.rows, tableArn: facts.tableArn ?? '', rate: describeRate(rule) };
    if (checked.items === 0) return { itemsWritten: 0, ...result };

    const items = await stageItems(run, input, from, checked);
    const inS3 = input.rejects?.startsWith('s3://') ? input.rejects : undefined;
    const report = `${rejectsPolicy(run, { source: stagingFolder(run, input, firstUrl(input)), rejects: inS3 }).folder}dynamodb/`;
    const request: BulkPutRequest = {
      table,
      connection,
      items,
      report,
      itemCount: checked.items,
      rate: rule.perSecond,
      accelerated,
    };
    const what = `the bulk put into ${table}`;
    const job = await runRemoteJob(run, {
      ...input,
      what,
      request,
      describe: 'describeBulkPut',
      repeatable: true,
      async start(token, options) {
        await run.janitor.watch(what, 'stopBulkPut', { ...request, token });
        const handle = await call('startBulkPut', { ...request, token }, `Start ${what}`, options);
        await run.janitor.watch(what, 'stopBulkPut', handle);
        return handle;
      },
      cancel: (handle) => call('stopBulkPut', handle, `Cancel ${what}`),
    });

    const itemsWritten = job.processed - job.failed;
    if (job.succeeded && itemsWritten === checked.items) return { itemsWritten, ...result, bulkOperationArn: job.arn };
    const cause = job.failure ? ` ${job.failure}.` : '';
    const refused = job.failed > 0 ? ` DynamoDB refused ${job.failed}; its report is in ${report}` : '';
    const message = `The bulk put ended ${job.status}, with ${itemsWritten} of ${checked.items} items written to ${table}.`;
    throw failure('BulkPutFailed', message + cause + refused, { bulkOperationArn: job.arn, itemsWritten, report });
  },
});
