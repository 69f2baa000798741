import type { ItemSource } from '../../activities/dynamodb/source-items.js';
import type { TableFacts } from '../../activities/dynamodb/target.js';
import type { Checked } from '../../operations/catalogue.js';
import type { LoadSource } from '../../operations/dynamodb-load.js';
import { describeRate } from '../../operations/protocol.js';
import type { SourcePlan } from '../../storage/source-plan.js';
import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { fanOut } from '../runtime/fan-out.js';
import { checkItems, listSource, previewSource, sourceOf } from './source-items.js';
import { settleTable } from './tables.js';
import { countWrites, writeRate } from './writing.js';

const CREATE_TIMEOUT = '30m';

/** Looks at the table and lists the source, side by side. */
export async function checkBothEnds(
  input: LoadSource & Pick<Checked<'loadIntoTable'>, 'table' | 'createTable'>,
): Promise<{ facts: TableFacts; plan: SourcePlan; from: ItemSource }> {
  const { table, connection, createTable: definition } = input;
  const [facts, plan] = await Promise.all([
    call('inspectTable', { table, connection, definition }, `Check table ${table}`),
    listSource(input),
  ]);
  return { facts, plan, from: { source: sourceOf(input), keys: facts.keys } };
}

export const loadIntoTable = defineWorkflow('loadIntoTable', {
  adjustableRate: true,

  async plan(input, run) {
    const { facts, plan, from } = await checkBothEnds(input);
    const steps = [
      'Check every row',
      ...(facts.tableArn ? [] : [`Create table ${input.table}`]),
      `Write the items to ${input.table}, with ${describeRate(writeRate(input, facts))}`,
    ];
    return { steps, ...(await previewSource(run, from, plan)) };
  },

  async run(input, run) {
    const { table, connection, createTable: definition, maxAttempts } = input;
    const { facts, plan, from } = await checkBothEnds(input);
    const checked = await checkItems(run, from, plan);
    const { tableArn = '' } = definition
      ? await settleTable(run, { table, connection, definition }, CREATE_TIMEOUT)
      : facts;
    const rated = writeRate(input, facts);
    const itemsWritten = await countWrites(run, table, rated, () =>
      fanOut(run, 'loadItems', {
        shared: { ...from, target: { table, connection, localIndexes: facts.localIndexes } },
        shards: checked.parts,
        progress: { phase: `Writing to ${table}`, counted: 'written', total: checked.items, unit: 'items' },
        rated,
        maxAttempts,
      }),
    );
    return { itemsWritten, ...checked.rows, tableArn, rate: describeRate(rated, run.rate) };
  },
});
