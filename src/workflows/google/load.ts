import type { LoadFiles } from '../../activities/google/load-files.js';
import { quoteBigQueryName } from '../../operations/bigquery-names.js';
import type { BigQueryField } from '../../operations/bigquery-schema.js';
import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { withRemark } from '../runtime/failure.js';
import type { Run } from '../runtime/run.js';
import { emptySource, noColumns, type StagedRows } from '../warehouse/source.js';
import { checkLoad, type Load, replaces, requireColumns } from './check-load.js';
import { runBigQueryJob } from './job.js';
import { configurationOf } from './load-configuration.js';
import { inferField, targetColumnOf } from './schema.js';

const MAX_JSON_ROW_BYTES = 100 * 2 ** 20;

interface Prepared {
  files: LoadFiles;
  fields: BigQueryField[];
  staged?: StagedRows;
}

function asTheyAre({ input, source, fields }: Load): Prepared {
  const except = typeof input.schema === 'string' ? input.schema : undefined;
  return { fields, files: { source: source.spec, shards: source.plan.shards, except } };
}

async function stage({ input, source, fields: known }: Load): Promise<Prepared> {
  const infers = known.length === 0 || input.addColumns;
  const profiles = infers ? await source.profile(known.map(({ name }) => name)) : [];
  const fields = [...known, ...profiles.map(inferField)];
  if (fields.length === 0) throw noColumns(input.table);
  requireColumns(input, fields);
  const staged = await source.stage({
    columns: fields.map(targetColumnOf),
    ignoreUnknown: input.ignoreUnknownValues,
    binary: 'base64',
    compression: 'none',
    maxRowBytes: MAX_JSON_ROW_BYTES,
  });
  if (staged.rows === 0 && replaces(input) && !input.allowEmpty) throw emptySource(input.table);
  return { fields, staged, files: { parts: staged.parts, staging: await source.staging() } };
}

async function highest(
  run: Run,
  { input, location, project, dataset, table }: Load,
  column: string,
): Promise<string | null> {
  const from = quoteBigQueryName(`${project}.${dataset}.${table}`);
  const query = `SELECT CAST(MAX(${quoteBigQueryName(column)}) AS STRING) FROM ${from}`;
  const configuration = { query: { query, useLegacySql: false } };
  const { handle } = await runBigQueryJob(run, {
    ...input,
    location,
    what: `the query for the highest ${column}`,
    request: configuration,
    repeatable: true,
    start: (job, options) => call('startBigQueryJob', { handle: job, configuration }, 'Start the query', options),
  });
  return (await call('readBigQueryCell', handle, 'Read the result')).value;
}

export const loadBigQuery = defineWorkflow('loadBigQuery', {
  async plan(input, run) {
    const { source, direct, existing, fields, location } = await checkLoad(input, run);
    const steps = [
      ...(direct ? [] : ['Check every row and stage it']),
      `Load ${existing ? 'the' : 'a new'} table ${input.table} in ${location}, with ${input.writeDisposition}`,
    ];
    return { steps, objectCount: source.plan.objectCount, bytes: source.plan.bytes, fields };
  },

  async run(input, run) {
    const load = await checkLoad(input, run);
    const prepared = load.direct ? asTheyAre(load) : await stage(load);
    const configuration = configurationOf(load, prepared.fields);
    const request = { configuration, files: prepared.files, csvHasHeader: input.autodetect };
    const { handle, rows, badRows, errors } = await runBigQueryJob(run, {
      ...input,
      location: load.location,
      what: `the load into ${input.table}`,
      request,
      repeatable: replaces(input),
      start: (job, options) => call('startBigQueryLoad', { handle: job, ...request }, 'Start the load job', options),
    });
    if (badRows > 0) run.warn(['maxBadRecords let BigQuery skip rows:', ...errors].join('\n'));
    const max =
      input.maxOf &&
      (await highest(run, load, input.maxOf).catch((error: unknown) => {
        throw withRemark(error, `The load into ${input.table} itself succeeded. Do not run it again.`);
      }));
    const before = load.existing?.fields.map(({ name }) => name.toLowerCase());
    return {
      jobId: handle.jobId,
      rowsLoaded: rows,
      ...(prepared.staged?.rejection ?? { rejected: badRows }),
      staged: !load.direct,
      created: !before,
      columnsAdded: prepared.fields
        .map(({ name }) => name)
        .filter((name) => before?.includes(name.toLowerCase()) === false),
      max,
    };
  },
});
