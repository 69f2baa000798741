import type { Athena } from '@aws-sdk/client-athena';
import { explaining } from '../../connections/aws-errors.js';
import { bindAthenaParameters } from '../../operations/athena-parameters.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import type { ActivityContext } from '../runtime/context.js';
import { distinctNames, MAX_ROW_BYTES } from '../runtime/result-rows.js';
import { type JobRunHandle, type JobRunStatus, type JobStart, type Started, stopping } from './job-run.js';

const ENDED = new Set(['SUCCEEDED', 'FAILED', 'CANCELLED']);

type Request = Pick<Checked<'runAthenaQuery'>, 'sql' | 'parameters' | 'database' | 'catalog' | 'outputLocation'>;
type QueryResult = Result<'runAthenaQuery'>;
type Rows = Pick<QueryResult, 'columns' | 'rows' | 'truncated' | 'rowsChanged'>;

interface QueryStatus extends JobRunStatus, Pick<QueryResult, 'outputLocation' | 'bytesScanned'> {
  /** Whether its first row names the columns, as that of a SELECT does and that of a SHOW does not. */
  hasHeader: boolean;
}

function athenaClient({ connection }: Pick<JobRunHandle, 'connection'>, context: ActivityContext): Promise<Athena> {
  return context.connections.aws('athena', connection, async (settings) => {
    const [sdk, protocols] = await Promise.all([import('@aws-sdk/client-athena'), import('@aws-sdk/core/protocols')]);
    // The client's default is REST, which moto does not know. JSON 1.1 is what its earlier releases speak.
    return new sdk.Athena({ ...settings, protocol: protocols.AwsJson1_1Protocol });
  });
}

function explainingAthena(doing: string): (error: unknown) => never {
  return (error) => explaining(doing, { InvalidRequestException: ['InvalidRequest', (error as Error).message] })(error);
}

export async function startAthenaQuery(
  { handle, request }: JobStart<Request>,
  context: ActivityContext,
): Promise<Started> {
  const { database: Database, catalog: Catalog, outputLocation: OutputLocation } = request;
  const { sql, values } = bindAthenaParameters(request.sql, request.parameters);
  const query = {
    ClientRequestToken: handle.token,
    QueryString: sql,
    ExecutionParameters: values.length > 0 ? values : undefined,
    WorkGroup: handle.owner,
    QueryExecutionContext: Database || Catalog ? { Database, Catalog } : undefined,
    ResultConfiguration: OutputLocation ? { OutputLocation } : undefined,
  };
  const athena = await athenaClient(handle, context);
  // Only the account's limit on active queries says that nothing has started; plain throttling is retried.
  const started = await athena.startQueryExecution(query, { abortSignal: context.signal }).catch((error: unknown) => {
    if ((error as { Reason?: string }).Reason === 'CONCURRENT_QUERY_LIMIT_EXCEEDED') return undefined;
    return explainingAthena('start the query')(error);
  });
  return { id: started?.QueryExecutionId };
}

export async function describeAthenaQuery(handle: JobRunHandle, context: ActivityContext): Promise<QueryStatus> {
  const { id = '' } = handle;
  const { QueryExecution: query = {} } = await (
    await athenaClient(handle, context)
  )
    .getQueryExecution({ QueryExecutionId: id }, { abortSignal: context.signal })
    .catch(explainingAthena(`check on Athena query ${id}`));
  const { State: state = 'QUEUED', StateChangeReason, AthenaError } = query.Status ?? {};
  return {
    id,
    state,
    ended: ENDED.has(state),
    succeeded: state === 'SUCCEEDED',
    message: StateChangeReason ?? AthenaError?.ErrorMessage,
    // A statement that writes can fail halfway.
    passing: state === 'FAILED' && AthenaError?.Retryable === true && query.SubstatementType === 'SELECT',
    progress: { note: state.toLowerCase() },
    hasHeader: query.StatementType === 'DML',
    outputLocation: query.ResultConfiguration?.OutputLocation,
    bytesScanned: query.Statistics?.DataScannedInBytes,
  };
}

export const stopAthenaQuery = stopping({
  describe: describeAthenaQuery,
  async askToStop(handle, { id }, context) {
    await (
      await athenaClient(handle, context)
    )
      .stopQueryExecution({ QueryExecutionId: id }, { abortSignal: context.signal })
      .catch(explainingAthena(`stop Athena query ${id}`));
  },
});

export async function readAthenaRows(
  input: { id: string; connection?: string | undefined; hasHeader: boolean; maxRows: number },
  context: ActivityContext,
): Promise<Rows> {
  const { id, hasHeader, maxRows } = input;
  const athena = await athenaClient(input, context);
  let result: Rows | undefined;
  let bytes = 0;
  let NextToken: string | undefined;
  do {
    const page = await athena
      .getQueryResults({ QueryExecutionId: id, MaxResults: 1000, NextToken }, { abortSignal: context.signal })
      .catch(explainingAthena(`read the rows of Athena query ${id}`));
    const records = (page.ResultSet?.Rows ?? []).map(({ Data = [] }) => Data.map((cell) => cell.VarCharValue ?? null));
    if (!result) {
      const names = (page.ResultSet?.ResultSetMetadata?.ColumnInfo ?? []).map(({ Name = 'column' }) => Name);
      if (hasHeader && names.every((name, at) => records[0]?.[at] === name)) records.shift();
      result = { columns: distinctNames(names), rows: [], truncated: false, rowsChanged: page.UpdateCount };
    }
    for (const record of records) {
      const row = Object.fromEntries(result.columns.map((name, at) => [name, record[at] ?? null]));
      bytes += Buffer.byteLength(JSON.stringify(row)) + 1;
      if (result.rows.length >= maxRows || bytes > MAX_ROW_BYTES) return { ...result, truncated: true };
      result.rows.push(row);
    }
    ({ NextToken } = page);
  } while (NextToken);
  return result;
}
