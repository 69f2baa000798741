import type { Checked } from '../../operations/catalogue.js';
import type { TableDefinition } from '../../operations/dynamodb-table.js';
import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { rootFailure, withRemark } from '../runtime/failure.js';
import { startRemoteJob } from '../runtime/remote-job.js';
import type { Run } from '../runtime/run.js';
import { awaitImport, importedTable, importJob } from './import-job.js';
import { chooseRoute, describeRoute, readySource, type Route } from './import-route.js';
import { previewSource } from './source-items.js';

type Input = Checked<'importToNewTable'>;

function definitionOf({
  partitionKey,
  sortKey,
  provisioned,
  maxOnDemand,
  globalIndexes,
  encryption,
}: Input): TableDefinition {
  return { partitionKey, sortKey, provisioned, maxOnDemand, globalIndexes, encryption };
}

async function check(input: Input, run: Run): Promise<Route> {
  const { table, connection } = input;
  const target = { table, connection, definition: definitionOf(input), mustBeNew: true };
  const { keys } = await call('inspectTable', target, `Check that the name ${table} is free`);
  return chooseRoute(run, input, keys, false);
}

function withFateOfTable(error: unknown, { table, deleteOnError }: Input, run: Run): unknown {
  const { details } = rootFailure(error);
  const { leftTable } = (details?.[0] ?? {}) as { leftTable?: boolean };
  if (leftTable === false || run.progress.phase.startsWith('Starting')) return error;
  if (deleteOnError) return withRemark(error, `As deleteOnError is set, the import's table ${table} is deleted.`);
  const verb = leftTable ? 'remains' : 'may remain';
  return withRemark(error, `A partly filled table ${table} ${verb}. Delete it before a new run, or set deleteOnError.`);
}

export const importToNewTable = defineWorkflow('importToNewTable', {
  async plan(input, run) {
    const route = await check(input, run);
    const steps = [describeRoute(route), `Import into the new table ${input.table}`];
    return { steps, staged: route.staged, ...(await previewSource(run, route.from, route.plan)) };
  },

  async run(input, run) {
    const { table, connection, wait, deleteOnError } = input;
    const route = await check(input, run);
    const source = await readySource(run, input, route);
    // Staged objects must outlast the import, so even a table that is kept needs watching then.
    const keep = route.staged === 'nothing' ? undefined : 'keep';
    const disposal = deleteOnError ? (wait ? 'own' : 'ownIfFailed') : keep;
    const job = importJob(
      run,
      input,
      { ...source.request, table, connection, definition: definitionOf(input) },
      disposal,
    );

    if (!wait) {
      const { importArn = '', tableArn = '' } = await startRemoteJob(run, job);
      run.janitor.handOver();
      return { importArn, tableArn, itemsWritten: null, ...source.result };
    }
    const { importArn, tableArn, itemsImported } = await awaitImport(run, job, route, source).catch(
      (error: unknown) => {
        throw withFateOfTable(error, input, run);
      },
    );
    await run.janitor.forget(importedTable(table));
    run.report({ phase: `Imported into ${table}`, done: itemsImported, total: itemsImported, unit: 'items' });
    return { importArn, tableArn, itemsWritten: itemsImported, ...source.result };
  },
});
