// What a load's batch did, or why it did nothing.
import type { StatementStatus } from '../../activities/redshift/statements.js';
import { type BadRow, describeBadRow } from '../../operations/bad-rows.js';
import { quoteLiteral } from '../../operations/redshift-text.js';
import { endsRun, failure, rootFailure } from '../runtime/failure.js';
import { emptySource } from '../warehouse/source.js';
import type { Step } from './load-sql.js';
import { type RedshiftSession, statementFailure } from './session.js';

const SHOWN_ERRORS = 5;
// The Data API's clock and the warehouse's can differ a little.
const CLOCK_SKEW_MS = 1000;

const STAGED_PLACES = '\nThe files and lines are those of the staged rows, not of the source.';

export type LoadCounts = Record<NonNullable<Step['counts']>, number>;

/** The view's raw lines are not read, so that whole rows stay out of the run's history. */
export async function loadErrors(
  session: RedshiftSession,
  { sessionId, createdAt }: StatementStatus,
): Promise<{ count: number; first: BadRow[] }> {
  const since = new Date(Date.parse(createdAt) - CLOCK_SKEW_MS).toISOString().replace('T', ' ').replace('Z', '');
  const rows = await session.query<BadRow & { total: number }>(
    'the lookup of load errors',
    `SELECT TRIM(file_name) AS "file", line_number AS "line", TRIM(column_name) AS "column",
      TRIM(error_message) AS reason, COUNT(*) OVER () AS total
    FROM sys_load_error_detail WHERE session_id = ${sessionId} AND start_time >= ${quoteLiteral(since)}
    ORDER BY 1, 2 LIMIT ${SHOWN_ERRORS}`,
  );
  const first = rows.map(({ file, line, column, reason }) => ({ file, line, column: column || undefined, reason }));
  return { count: rows[0]?.total ?? 0, first };
}

export async function loadFailure(
  session: RedshiftSession,
  table: string,
  steps: Step[],
  status: StatementStatus,
): Promise<Error> {
  const step = steps[status.failedAt ?? -1];
  const unchanged = `${table} is unchanged.`;
  const refusal = /divi(de|sion) by zero/i.test(status.error ?? '') ? step?.refuses : undefined;
  if (refusal === 'no rows') return emptySource(table);
  if (refusal) {
    const advice =
      'Mend the source, or load it without `copyOptions` and `jsonPaths`, which names or settles such rows.';
    return failure('BadKeys', `The source has ${refusal}, so ${unchanged} ${advice}`);
  }
  const general = (remark = ''): Error => statementFailure(`the load into ${table}`, status, `${unchanged} ${remark}`);
  if (step && !step.sql.startsWith('COPY')) return general();
  try {
    const { first } = await loadErrors(session, status);
    if (first.length === 0) return general();
    const message = [`Redshift refused rows of the source, so ${unchanged}`, ...first.map(describeBadRow)].join('\n');
    const remark = first[0]?.file.includes(`/${session.run.id}/parts/`) ? STAGED_PLACES : '';
    return failure('BadRows', message + remark, { badRows: first, statementId: status.id });
  } catch (error) {
    if (!endsRun(error)) throw error;
    return general(`The details could not be read: ${rootFailure(error).message}`);
  }
}

export async function countsOf(
  session: RedshiftSession,
  steps: Step[],
  { parts }: StatementStatus,
): Promise<LoadCounts> {
  const counts = { copied: 0, duplicates: 0, deleted: 0, restored: 0, updated: 0, inserted: 0 };
  for (const [index, { counts: name }] of steps.entries()) {
    const part = parts[index];
    if (!name || !part) continue;
    const [result] = await session.read([part]);
    counts[name] = Number(result ? Object.values(result.rows[0] ?? {})[0] : (part.rowCount ?? 0));
  }
  return counts;
}
