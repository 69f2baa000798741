import { CancellationScope } from '@temporalio/workflow';
import type { ActivityInput } from '../../activities/all.js';
import type { Checked } from '../../operations/catalogue.js';
import { formatLocation, parseLocation } from '../../operations/location.js';
import { parseOptions } from '../../operations/redshift-options.js';
import { prepareQuery } from '../../operations/redshift-script.js';
import { quoteLiteral, quoteNames, quoteTable } from '../../operations/redshift-text.js';
import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { RedshiftSession, statementFailure } from './session.js';

type Input = Checked<'unloadRedshift'>;

const EXTENSIONS = { none: '', gzip: '.gz', zstd: '.zst' };

function unloadSql(input: Input, prefix: string, access: string): string {
  const { query, table = '', schema, format, compression, partitionBy } = input;
  const select = query ? prepareQuery(query, input.parameters) : `SELECT * FROM ${quoteTable({ schema, table })}`;
  const more = parseOptions(input.unloadOptions);
  const named = format === 'parquet' || more.keywords.includes('EXTENSION');
  return [
    `UNLOAD (${quoteLiteral(select)}) TO ${quoteLiteral(prefix)} ${access} FORMAT ${format.toUpperCase()}`,
    format === 'csv' && input.header && !more.keywords.includes('HEADER') && 'HEADER',
    compression !== 'none' && compression.toUpperCase(),
    !named && `EXTENSION ${quoteLiteral(format + EXTENSIONS[compression])}`,
    partitionBy && `PARTITION BY (${quoteNames(partitionBy)})`,
    // No other run writes under this prefix, and a second submission must get past the files of the first.
    'MANIFEST VERBOSE ALLOWOVERWRITE',
    more.sql,
  ]
    .filter(Boolean)
    .join(' ');
}

async function check(
  session: RedshiftSession,
  input: Input,
): Promise<{ output: ActivityInput<'publishUnload'>; sql: string }> {
  const { connection, access } = await session.storage(input);
  const folder = formatLocation(parseLocation(input.destination));
  // UNLOAD puts a slash before the folders of partitions.
  const prefix = `${folder}${session.run.id}${input.partitionBy ? '/' : '_'}`;
  const output = { folder, prefix, connection, replace: input.replace };
  await call('checkUnloadFolder', output, `Check ${folder}`);
  return { output, sql: unloadSql(input, prefix, access) };
}

export const unloadRedshift = defineWorkflow('unloadRedshift', {
  async plan(input, run) {
    return { steps: [(await check(new RedshiftSession(run, input), input)).sql] };
  },

  async run(input, run) {
    const session = new RedshiftSession(run, input);
    const { output, sql } = await check(session, input);
    const [unfinished, what] = [`unfinished files at ${output.prefix}`, `the unload to ${output.folder}`];
    await run.janitor.watch(unfinished, 'removeStaging', { folder: output.prefix, connection: output.connection });
    const status = await session.executeOnFiles(
      what,
      { statements: [sql, 'SELECT pg_last_unload_count() AS n'] },
      true,
    );
    if (!status.succeeded) throw statementFailure(what, status);
    const [counted] = await session.read(status.parts);
    // From here the files stay, and the earlier ones go, so a cancel must not come between.
    const files = await CancellationScope.nonCancellable(async () => {
      await run.janitor.forget(unfinished);
      return call('publishUnload', output, 'Keep the manifest');
    });
    return { rowsWritten: Number(counted?.rows[0]?.n), ...files, statementId: status.id };
  },
});
