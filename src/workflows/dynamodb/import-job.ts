import { workflowInfo } from '@temporalio/workflow';
import type { ImportDisposal, ImportRequest, ImportStatus } from '../../activities/dynamodb/imports.js';
import { call, PATIENT } from '../runtime/call.js';
import { failure } from '../runtime/failure.js';
import { type RemoteJob, runRemoteJob } from '../runtime/remote-job.js';
import type { Run } from '../runtime/run.js';
import type { ImportInput, ReadySource, Route } from './import-route.js';

const ION_RULE = 'In Ion, DynamoDB takes a number only as a decimal: write 1. and not 1.';
const FIND_BAD_ROWS = 'Set checkEveryRow to have each bad row named, with its file and line.';

export const importedTable = (table: string): string => `table ${table}`;

/** The import as a remote job. With a `disposal`, the janitor knows of it before it starts. */
export function importJob(
  run: Run,
  { checkEvery, timeout }: ImportInput,
  request: ImportRequest,
  disposal: ImportDisposal | undefined,
): RemoteJob<'describeImport'> {
  const { table, connection } = request;
  const what = `the import into ${table}`;
  return {
    what,
    request,
    checkEvery,
    timeout,
    describe: 'describeImport',
    repeatable: disposal === 'temporary' || disposal === 'own',
    async start(token, options) {
      const named = { table, connection, token, since: workflowInfo().startTime.getTime() };
      if (disposal) await run.janitor.watch(importedTable(table), 'cleanUpImport', { handle: named, disposal });
      // An account runs only so many imports at once, so this may have to queue.
      const handle = await call('startImport', { request, handle: named }, `Start ${what}`, { ...PATIENT, ...options });
      if (disposal) await run.janitor.watch(importedTable(table), 'cleanUpImport', { handle, disposal });
      return handle;
    },
  };
}

function importFailure(status: ImportStatus, { request }: ReadySource, route: Route): Error {
  const { importArn, failureCode, failureMessage, errorCount, logGroup, leftTable } = status;
  const invalid = failureCode === 'ItemValidationError' && route.staged !== 'converted';
  const lines = [
    `The import ended ${status.status} with ${errorCount} errors. ${failureCode}: ${failureMessage}`,
    logGroup && `Its log is in ${logGroup}, in the stream ${importArn.split('/').at(-1)}/error.`,
    invalid && request.inputFormat === 'ION' && ION_RULE,
    invalid && FIND_BAD_ROWS,
  ];
  const details = { importArn, failureCode, failureMessage, errorCount, logGroup, leftTable };
  return failure('ImportFailed', lines.filter(Boolean).join('\n'), details);
}

/** Runs the import, and fails unless it took all of the source that was checked, and nothing else. */
export async function awaitImport(
  run: Run,
  job: RemoteJob<'describeImport'>,
  route: Route,
  source: ReadySource,
): Promise<ImportStatus> {
  const status = await runRemoteJob(run, job);
  if (!status.succeeded) throw importFailure(status, source, route);
  if (source.items !== undefined && source.items !== status.itemsImported) {
    throw failure('ImportFailed', `DynamoDB imported ${status.itemsImported} items, and ${source.items} were staged.`);
  }
  if (route.staged === 'nothing') {
    const expected = { digest: route.plan.digest, exactPrefix: route.prefix };
    await call('planImportSource', { source: route.from.source, expected }, 'Confirm that the source did not change');
  }
  if (status.itemsImported === 0) run.warn('The import found no items in the source.');
  return status;
}
