import * as ddb from '@aws-sdk/client-dynamodb';
import { Context } from '@temporalio/activity';
import { hasOwnEndpoint } from '../../connections/aws.js';
import { errorCode, httpStatus, ignoring } from '../../connections/aws-errors.js';
import type { TableDefinition } from '../../operations/dynamodb-table.js';
import { DrayageError, ignoringFailure } from '../../operations/errors.js';
import { parseLocation } from '../../operations/location.js';
import type { CleanupStatus, JobStatus } from '../../operations/protocol.js';
import type { NativeImport } from '../../records/index.js';
import type { ActivityContext } from '../runtime/context.js';
import { describeTable, dynamoDbClient, explainingDynamoDb, type TableRef } from './client.js';
import { creationParameters } from './table-shape.js';
import { dropTable } from './tables.js';

const CLOCK_SKEW_MS = 15 * 60_000;

export interface ImportRequest extends TableRef, NativeImport {
  definition: TableDefinition;
  /** A URL; every key that starts with it is read. */
  prefix: string;
  bucketOwner?: string | undefined;
}

/** Enough to find an import again, even one whose start was never answered. */
export interface ImportHandle extends TableRef {
  token: string;
  /** No import of this run is older. */
  since: number;
  importArn?: string | undefined;
  tableArn?: string | undefined;
}

export interface ImportStatus extends JobStatus {
  importArn: string;
  tableArn: string;
  status: string;
  itemsImported: number;
  bytes: number;
  errorCount: number;
  failureCode?: string | undefined;
  failureMessage?: string | undefined;
  logGroup?: string | undefined;
  /** Whether a failed import left its table. */
  leftTable: boolean;
}

const isRunning = ({ ImportStatus: status }: ddb.ImportTableDescription): boolean =>
  status === 'IN_PROGRESS' || status === 'CANCELLING';

/** Emulators without ListImports answer with a page of HTML, or call the operation unknown. */
function lacksOperation(error: unknown, emulated: boolean): boolean {
  const isDynamoDbError =
    error instanceof ddb.DynamoDBServiceException && errorCode(error) !== 'UnknownOperationException';
  return emulated && !isDynamoDbError && httpStatus(error) !== undefined;
}

async function findImport(
  handle: ImportHandle,
  context: ActivityContext,
): Promise<ddb.ImportTableDescription | undefined> {
  const client = await dynamoDbClient(handle, context);
  const explain = explainingDynamoDb(`look up the import into ${handle.table}`, {
    ImportNotFoundException: ['ImportNotFound', 'DynamoDB no longer knows it.'],
  });
  const describe = async (ImportArn?: string): Promise<ddb.ImportTableDescription | undefined> =>
    (await client.send(new ddb.DescribeImportCommand({ ImportArn })).catch(explain)).ImportTableDescription;
  if (handle.importArn) return describe(handle.importArn);

  // The table may not exist yet, and then its ARN is unknown. Imports are listed newest first.
  const TableArn = (await describeTable(handle, context))?.TableArn;
  try {
    for await (const { ImportSummaryList = [] } of ddb.paginateListImports({ client }, { TableArn })) {
      for (const summary of ImportSummaryList) {
        if (!TableArn && Number(summary.StartTime) < handle.since - CLOCK_SKEW_MS) return undefined;
        if (!summary.TableArn?.endsWith(`:table/${handle.table}`)) continue;
        const candidate = await describe(summary.ImportArn);
        if (candidate?.ClientToken === handle.token) return candidate;
      }
    }
  } catch (error) {
    if (!lacksOperation(error, hasOwnEndpoint(context.connections.awsConnection(handle.connection), 'DYNAMODB')))
      explain(error);
  }
  return undefined;
}

/** A table's name proves nothing: someone else may have taken it before or after. */
function madeTable(job: ddb.ImportTableDescription | undefined, table: ddb.TableDescription | undefined): boolean {
  if (!job || !table) return false;
  if (job.TableId || table.TableId) return job.TableId === table.TableId;
  // An emulator that gives no ids: an import that got as far as items has made the table.
  return (job.ProcessedItemCount ?? 0) > 0;
}

export async function startImport(
  { request, handle }: { request: ImportRequest; handle: ImportHandle },
  context: ActivityContext,
): Promise<ImportHandle> {
  const { table, delimiter, headerList } = request;
  const { bucket, key } = parseLocation(request.prefix);
  const client = await dynamoDbClient(request, context);
  const start = async (): Promise<ddb.ImportTableDescription | undefined> => {
    const command = new ddb.ImportTableCommand({
      ClientToken: handle.token,
      S3BucketSource: { S3Bucket: bucket, S3KeyPrefix: key, S3BucketOwner: request.bucketOwner },
      InputFormat: request.inputFormat,
      InputCompressionType: request.compression,
      InputFormatOptions:
        request.inputFormat === 'CSV' ? { Csv: { Delimiter: delimiter, HeaderList: headerList } } : undefined,
      TableCreationParameters: creationParameters(table, request.definition),
    });
    const started = await client
      .send(command, { abortSignal: context.signal })
      .catch(ignoring('ResourceInUseException'))
      .catch(explainingDynamoDb(`start the import into ${table}`));
    return started?.ImportTableDescription;
  };
  // The token counts only while the import runs, so a retry looks for its own import before and after it asks.
  const earlier = Context.current().info.attempt > 1 ? await findImport(handle, context) : undefined;
  const own = earlier ?? (await start()) ?? (await findImport(handle, context));
  if (own) return { ...handle, importArn: own.ImportArn, tableArn: own.TableArn };
  throw new DrayageError(
    'TableExists',
    `Table ${table} already exists, and no import of this run is known to have made it.`,
  );
}

export async function describeImport(handle: ImportHandle, context: ActivityContext): Promise<ImportStatus> {
  const job = (await findImport(handle, context)) ?? {};
  const [ended, succeeded] = [!isRunning(job), job.ImportStatus === 'COMPLETED'];
  return {
    ended,
    succeeded,
    importArn: job.ImportArn ?? '',
    tableArn: job.TableArn ?? '',
    status: job.ImportStatus ?? 'UNKNOWN',
    itemsImported: job.ImportedItemCount ?? 0,
    bytes: job.ProcessedSizeBytes ?? 0,
    errorCount: job.ErrorCount ?? 0,
    failureCode: job.FailureCode,
    failureMessage: job.FailureMessage,
    logGroup: job.CloudWatchLogGroupArn,
    leftTable: ended && !succeeded && madeTable(job, await describeTable(handle, context)),
  };
}

/** Which table goes once the import has ended: none, a temp table, the import's own, or its own if it failed. */
export type ImportDisposal = 'keep' | 'temporary' | 'own' | 'ownIfFailed';

/** An import cannot be stopped, and its table may appear at any time until it ends. So this waits for that. */
export async function cleanUpImport(
  { handle, disposal }: { handle: ImportHandle; disposal: ImportDisposal },
  context: ActivityContext,
): Promise<CleanupStatus> {
  const job = await findImport(handle, context).catch(ignoringFailure('ImportNotFound'));
  if (job && isRunning(job)) return { waitingFor: 'the import to end' };
  if (disposal === 'keep' || (disposal === 'ownIfFailed' && job?.ImportStatus === 'COMPLETED')) return {};
  const table = await describeTable(handle, context);
  // A temp table's name holds the run's id, which is proof enough unless DynamoDB's ids say otherwise.
  const ours = disposal === 'temporary' && !job?.TableId ? table !== undefined : madeTable(job, table);
  return ours ? { waitingFor: (await dropTable(handle, context)).waitingFor } : {};
}
