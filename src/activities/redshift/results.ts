import type { ColumnMetadata, Field, RedshiftData } from '@aws-sdk/client-redshift-data';
import { explaining } from '../../connections/aws-errors.js';
import type { ResultSet } from '../../operations/redshift.js';
import type { RedshiftTarget } from '../../operations/redshift-fields.js';
import type { ActivityContext } from '../runtime/context.js';
import { distinctNames, MAX_ROW_BYTES } from '../runtime/result-rows.js';
import { redshiftClient } from './client.js';

interface Allowance {
  rows: number;
  bytes: number;
}

function valueOf(field: Field | undefined): string | number | boolean | null {
  if (field?.blobValue) return Buffer.from(field.blobValue).toString('base64');
  // JSON has no NaN and no infinity.
  if (field?.doubleValue !== undefined && !Number.isFinite(field.doubleValue)) return String(field.doubleValue);
  return field?.stringValue ?? field?.longValue ?? field?.doubleValue ?? field?.booleanValue ?? null;
}

function namesOf(columns: ColumnMetadata[]): string[] {
  return distinctNames(columns.map(({ label, name = 'column' }) => label || name));
}

async function readResult(client: RedshiftData, id: string, left: Allowance, signal: AbortSignal): Promise<ResultSet> {
  let result: ResultSet | undefined;
  let NextToken: string | undefined;
  do {
    const page = await client.getStatementResult({ Id: id, NextToken }, { abortSignal: signal }).catch(
      explaining(`read the rows of Redshift statement ${id}`, {
        ResourceNotFoundException: ['ResultExpired', 'the Data API keeps them for 24 hours.'],
      }),
    );
    result ??= { columns: namesOf(page.ColumnMetadata ?? []), rows: [], totalRows: page.TotalNumRows ?? 0 };
    for (const record of page.Records ?? []) {
      const row = Object.fromEntries(result.columns.map((name, index) => [name, valueOf(record[index])]));
      left.bytes -= Buffer.byteLength(JSON.stringify(row)) + 1;
      if (left.rows-- <= 0 || left.bytes < 0) return result;
      result.rows.push(row);
    }
    ({ NextToken } = page);
  } while (NextToken);
  return result;
}

/** The rows of each statement, up to one cap for all. The last statement is served first. */
export async function readRedshiftResults(
  { target, ids, maxRows }: { target: RedshiftTarget; ids: string[]; maxRows: number },
  context: ActivityContext,
): Promise<ResultSet[]> {
  const client = await redshiftClient(target, context);
  const left = { rows: maxRows, bytes: MAX_ROW_BYTES };
  const results: ResultSet[] = [];
  for (const id of ids.toReversed()) results.unshift(await readResult(client, id, left, context.signal));
  return results;
}
