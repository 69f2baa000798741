import type { RedshiftData, StatementData } from '@aws-sdk/client-redshift-data';
import { Context } from '@temporalio/activity';
import { explaining, ignoring, type PermanentErrors } from '../../connections/aws-errors.js';
import { DrayageError } from '../../operations/errors.js';
import type { CleanupStatus, JobStatus } from '../../operations/protocol.js';
import type { RedshiftTarget } from '../../operations/redshift-fields.js';
import type { Batch } from '../../operations/redshift-script.js';
import type { ActivityContext } from '../runtime/context.js';
import { redshiftClient } from './client.js';
import { warehouseOf } from './warehouse.js';

// The Data API remembers a token for 8 hours and a statement for 24. Each has an hour's margin here.
const TOKEN_HOLDS_MS = 7 * 3_600_000;
const LISTING_HOLDS_MS = 23 * 3_600_000;
const ENDED = new Set(['FINISHED', 'FAILED', 'ABORTED']);

export const FORGOTTEN: PermanentErrors = {
  ResourceNotFoundException: [
    'OutcomeUnknown',
    'the Data API forgets a statement after 24 hours. SYS_QUERY_HISTORY says how it ended; look before you run again.',
  ],
};

export interface StatementHandle {
  target: RedshiftTarget;
  id: string;
}

export interface StatementStatus extends JobStatus {
  id: string;
  error?: string | undefined;
  /** The place, from 0, of the statement that failed. */
  failedAt?: number | undefined;
  /** One for each statement of the batch. */
  parts: { id: string; rowCount: number | null; hasRows: boolean }[];
  /** With `createdAt`, this finds the statement in the system views. */
  sessionId: number;
  createdAt: string;
}

async function statementsNamed(client: RedshiftData, prefix: string): Promise<StatementData[]> {
  const found: StatementData[] = [];
  let NextToken: string | undefined;
  do {
    const page = await client.listStatements({ StatementName: prefix, Status: 'ALL', NextToken });
    found.push(...(page.Statements ?? []));
    ({ NextToken } = page);
  } while (NextToken);
  return found;
}

/** What an earlier attempt submitted. Undefined means that submitting now cannot run it twice. */
async function submittedEarlier(client: RedshiftData, name: string): Promise<string | undefined> {
  const { attempt, scheduledTimestampMs } = Context.current().info;
  if (attempt === 1) return undefined;
  const ageMs = Date.now() - scheduledTimestampMs;
  const listed = await statementsNamed(client, name)
    .catch(ignoring('AccessDeniedException'))
    .catch(explaining('look for an earlier submission to Redshift'));
  if (listed?.[0]) return listed[0].Id;
  if (ageMs < (listed ? LISTING_HOLDS_MS : TOKEN_HOLDS_MS)) return undefined;
  const why = listed ? 'the Data API no longer remembers it' : 'the worker may not call redshift-data:ListStatements';
  throw new DrayageError(
    'OutcomeUnknown',
    `A worker may have submitted this SQL at ${new Date(scheduledTimestampMs).toISOString()}, and ${why}. ` +
      'It was not sent again. SYS_QUERY_HISTORY says whether it ran; look before you run again.',
  );
}

export async function submitRedshiftBatch(
  { target, batch, token, name }: { target: RedshiftTarget; batch: Batch; token: string; name: string },
  context: ActivityContext,
): Promise<StatementHandle> {
  const client = await redshiftClient(target, context);
  const earlier = await submittedEarlier(client, name);
  if (earlier) return { target, id: earlier };

  const { workgroup, cluster, database, dbUser, secretArn } = warehouseOf(target, context);
  const request = {
    WorkgroupName: workgroup,
    ClusterIdentifier: cluster,
    Database: database,
    DbUser: dbUser,
    SecretArn: secretArn,
    ClientToken: token,
    StatementName: name,
    Parameters: batch.parameters,
  };
  const { statements: Sqls, autocommit } = batch;
  const sending = { abortSignal: context.signal };
  const submitting =
    Sqls.length === 1
      ? client.executeStatement({ ...request, Sql: Sqls[0] }, sending)
      : client.batchExecuteStatement(
          { ...request, Sqls, ExecutionMode: autocommit ? 'AUTO_COMMIT' : undefined },
          sending,
        );
  const { Id = '' } = await submitting.catch(
    explaining(`run SQL on ${workgroup ?? cluster}`, {
      ResourceNotFoundException: ['WarehouseNotFound', 'it, or its secret, is not in this account and region.'],
    }),
  );
  return { target, id: Id };
}

export async function describeRedshiftBatch(
  { target, id }: StatementHandle,
  context: ActivityContext,
): Promise<StatementStatus> {
  const client = await redshiftClient(target, context);
  const described = await client
    .describeStatement({ Id: id }, { abortSignal: context.signal })
    .catch(explaining(`check on Redshift statement ${id}`, FORGOTTEN));
  const { Status = 'SUBMITTED', SubStatements } = described;
  const ended = ENDED.has(Status);
  const parts = SubStatements?.length ? SubStatements : [described];
  const failedAt = parts.findIndex((part) => part.Status === 'FAILED');
  return {
    id,
    ended,
    succeeded: Status === 'FINISHED',
    progress: { note: Status.toLowerCase() },
    error: Status === 'ABORTED' ? 'It was cancelled in Redshift.' : parts[failedAt]?.Error || described.Error,
    failedAt: failedAt < 0 ? undefined : failedAt,
    parts: (ended ? parts : []).map(({ Id = id, ResultRows = -1, HasResultSet = false }) => {
      return { id: Id, rowCount: ResultRows < 0 ? null : ResultRows, hasRows: HasResultSet };
    }),
    sessionId: described.RedshiftPid ?? 0,
    createdAt: (described.CreatedAt ?? new Date(0)).toISOString(),
  };
}

/** Only asks. A statement that has ended cannot be cancelled, and the next check says how it ended. */
export async function cancelRedshiftBatch({ target, id }: StatementHandle, context: ActivityContext): Promise<void> {
  const client = await redshiftClient(target, context);
  await client
    .cancelStatement({ Id: id })
    .catch(ignoring('ValidationException', 'ResourceNotFoundException'))
    .catch(explaining(`cancel Redshift statement ${id}`));
}

/** Cancels what a run has left running, so that its files can be removed. */
export async function stopRedshiftBatches(
  { target, namePrefix }: { target: RedshiftTarget; namePrefix: string },
  context: ActivityContext,
): Promise<CleanupStatus> {
  const client = await redshiftClient(target, context);
  const all = await statementsNamed(client, namePrefix).catch(explaining("list the run's Redshift statements"));
  const running = all.filter(({ Status = '' }) => !ENDED.has(Status));
  for (const { Id = '' } of running) await cancelRedshiftBatch({ target, id: Id }, context);
  return { waitingFor: running[0] && `statement ${running[0].Id} to end` };
}
