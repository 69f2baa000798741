import type { StatementStatus } from '../../activities/redshift/statements.js';
import { prepareScript, type Script } from '../../operations/redshift-script.js';
import { defineWorkflow } from '../runtime/define.js';
import { withRemark } from '../runtime/failure.js';
import type { Run } from '../runtime/run.js';
import { RedshiftSession, statementFailure } from './session.js';

function scriptFailure(run: Run, { statements, commits }: Script, status: StatementStatus): Error {
  const { failedAt } = status;
  if (statements.length === 1) return statementFailure('the statement', status);
  const committed = commits.findLast((number) => number <= (failedAt ?? Infinity));
  if (committed) run.mayHaveApplied = true;
  return statementFailure(
    failedAt === undefined ? 'the batch' : `statement ${failedAt + 1} of ${statements.length}`,
    status,
    committed ? `Statement ${committed} commits, so the work up to it may have stayed.` : 'The batch was rolled back.',
  );
}

export const runRedshiftSql = defineWorkflow('runRedshiftSql', {
  async plan(input, run) {
    await new RedshiftSession(run, input).query('a test of the connection', 'SELECT 1');
    return { steps: prepareScript(input).statements };
  },

  async run(input, run) {
    const session = new RedshiftSession(run, input);
    const script = prepareScript(input);
    const { commits, ...batch } = script;
    const status = await session.execute('the SQL', batch, { atomic: commits.length === 0 });
    if (!status.succeeded) throw scriptFailure(run, script, status);

    const results = await session.read(status.parts, input.maxRows).catch((error: unknown) => {
      throw withRemark(error, 'The SQL itself ran and was committed.');
    });
    const truncated = results.some(({ rows, totalRows }) => rows.length < totalRows);
    if (truncated) run.warn(`Rows past the first ${input.maxRows}, or 1 MB, were left out. unloadRedshift has no cap.`);
    return {
      statementId: status.id,
      ...(results.at(-1) ?? { columns: [], rows: [], totalRows: 0 }),
      rowCounts: status.parts.map(({ rowCount }) => rowCount),
      earlierResults: results.slice(0, -1),
      truncated,
    };
  },
});
