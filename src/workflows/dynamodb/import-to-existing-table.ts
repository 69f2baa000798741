import type { ImportStatus } from '../../activities/dynamodb/imports.js';
import type { TableFacts } from '../../activities/dynamodb/target.js';
import type { Checked } from '../../operations/catalogue.js';
import { describeRate } from '../../operations/protocol.js';
import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { withRemark } from '../runtime/failure.js';
import { fanOut } from '../runtime/fan-out.js';
import type { Run } from '../runtime/run.js';
import { awaitImport, importJob } from './import-job.js';
import { chooseRoute, describeRoute, readySource, type Route } from './import-route.js';
import { previewSource } from './source-items.js';
import { countWrites, writeRate } from './writing.js';

const ITEMS_PER_SEGMENT = 1000;
const SEGMENTS_OF_SMALL_TABLE = 8;
const BYTES_PER_SEGMENT = 2 ** 30;

type Input = Checked<'importToExistingTable'>;

async function check(input: Input, run: Run): Promise<{ facts: TableFacts; route: Route }> {
  const { table, connection } = input;
  const facts = await call('inspectTable', { table, connection }, `Check table ${table}`);
  return { facts, route: await chooseRoute(run, input, facts.keys, true) };
}

function segmentsFor({ itemsImported, bytes }: ImportStatus): number {
  const byItems = Math.min(SEGMENTS_OF_SMALL_TABLE, Math.ceil(itemsImported / ITEMS_PER_SEGMENT));
  return Math.max(1, byItems, Math.ceil(bytes / BYTES_PER_SEGMENT));
}

export const importToExistingTable = defineWorkflow('importToExistingTable', {
  adjustableRate: true,

  async plan(input, run) {
    const { facts, route } = await check(input, run);
    const steps = [
      describeRoute(route),
      `Import into a temp table, ${input.tempTablePrefix}_${input.table}_<run>`,
      `Copy it into ${input.table}, with ${describeRate(writeRate(input, facts))}`,
      'Delete the temp table',
    ];
    return { steps, staged: route.staged, ...(await previewSource(run, route.from, route.plan)) };
  },

  async run(input, run) {
    const { table, connection, maxAttempts } = input;
    const { facts, route } = await check(input, run);
    const source = await readySource(run, input, route);

    const temp = `${`${input.tempTablePrefix}_${table}`.slice(0, 230)}_${run.id}`;
    const { partitionKey, sortKey } = facts.keys;
    // The same data deserves the same key.
    const encryption = facts.kmsKeyArn ? { kmsKeyId: facts.kmsKeyArn } : undefined;
    const definition = { partitionKey, sortKey, globalIndexes: [], encryption };
    const job = importJob(run, input, { ...source.request, table: temp, connection, definition }, 'temporary');
    const imported = await awaitImport(run, job, route, source).catch((error: unknown) => {
      throw withRemark(error, `Nothing was written to ${table}.`);
    });

    const segments = segmentsFor(imported);
    const rated = writeRate(input, facts);
    const itemsWritten = await countWrites(run, table, rated, () =>
      fanOut(run, 'copySegment', {
        shared: {
          from: temp,
          target: { table, connection, localIndexes: facts.localIndexes },
          keyNames: sortKey ? [partitionKey.name, sortKey.name] : [partitionKey.name],
          segments,
        },
        shards: Array.from({ length: segments }, (_, segment) => segment),
        progress: { phase: `Copying into ${table}`, counted: 'written', total: imported.itemsImported, unit: 'items' },
        rated,
        maxAttempts,
      }),
    );
    const { duplicates } = source.result;
    return {
      itemsWritten,
      tableArn: facts.tableArn ?? '',
      importArn: imported.importArn,
      ...source.result,
      // Equal keys in different shards meet only in the temp table.
      duplicates: duplicates === null ? null : duplicates + imported.itemsImported - itemsWritten,
      rate: describeRate(rated, run.rate),
    };
  },
});
