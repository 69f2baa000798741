import type { StatementStatus } from '../../activities/redshift/statements.js';
import type { ResultSet } from '../../operations/redshift.js';
import type { RedshiftTarget } from '../../operations/redshift-fields.js';
import type { Batch } from '../../operations/redshift-script.js';
import { quoteLiteral } from '../../operations/redshift-text.js';
import { call } from '../runtime/call.js';
import { failure } from '../runtime/failure.js';
import { runRemoteJob } from '../runtime/remote-job.js';
import type { Run } from '../runtime/run.js';

// Redshift rolls the loser of either conflict back, and the Data API gives no code for them.
const LOST_CONFLICT = /^ERROR: (1023\b|deadlock detected)|Serializable isolation violation/;
const MAX_CATALOGUE_ROWS = 10_000;

/** One run's dealings with one warehouse. */
export class RedshiftSession {
  readonly target: RedshiftTarget;
  private readonly pace: { checkEvery: string; timeout: string };
  private readonly namePrefix: string;

  constructor(
    readonly run: Run,
    input: RedshiftTarget & { checkEvery: string; timeout: string },
  ) {
    const { connection, workgroup, cluster, database, dbUser, secretArn, checkEvery, timeout } = input;
    this.target = { connection, workgroup, cluster, database, dbUser, secretArn };
    this.pace = { checkEvery, timeout };
    this.namePrefix = `drayage-${run.id}-`;
  }

  /** How files get to and from S3: the worker's connection, and the role and region as COPY and UNLOAD take them. */
  async storage(input: {
    iamRole?: string | undefined;
    bucketRegion?: string | undefined;
  }): Promise<{ connection?: string | undefined; access: string }> {
    const { connection, iamRole } = await call('findRedshiftStorage', this.target, 'Read the connection');
    const role = input.iamRole ?? iamRole;
    const region = input.bucketRegion ? ` REGION ${quoteLiteral(input.bucketRegion)}` : '';
    return { connection, access: `IAM_ROLE ${role === 'default' ? role : quoteLiteral(role)}${region}` };
  }

  /** Runs a batch once. One that loses to a concurrent writer is sent again, if a failure undoes all of it. */
  execute(what: string, batch: Batch, { atomic = true, repeatable = false } = {}): Promise<StatementStatus> {
    const { target } = this;
    return runRemoteJob(this.run, {
      what,
      request: batch,
      repeatable,
      start: (token, options) =>
        call('submitRedshiftBatch', { target, batch, token, name: this.namePrefix + token }, `Start ${what}`, options),
      describe: 'describeRedshiftBatch',
      cancel: (handle) => call('cancelRedshiftBatch', handle, `Cancel ${what}`),
      resubmit: ({ error = '' }) => atomic && LOST_CONFLICT.test(error),
      ...this.pace,
    });
  }

  /** As `execute`, for a batch that uses files which the janitor would remove: it stops the batch first. */
  async executeOnFiles(what: string, batch: Batch, repeatable: boolean): Promise<StatementStatus> {
    const { target, namePrefix } = this;
    await this.run.janitor.watch(what, 'stopRedshiftBatches', { target, namePrefix });
    const status = await this.execute(what, batch, { repeatable });
    await this.run.janitor.forget(what);
    return status;
  }

  async read(parts: StatementStatus['parts'], maxRows = MAX_CATALOGUE_ROWS): Promise<ResultSet[]> {
    const ids = parts.filter(({ hasRows }) => hasRows).map(({ id }) => id);
    return ids.length === 0 ? [] : call('readRedshiftResults', { target: this.target, ids, maxRows }, 'Read the rows');
  }

  /** The rows of one of our own queries. */
  async query<Row>(what: string, sql: string): Promise<Row[]> {
    const status = await this.execute(what, { statements: [sql] }, { repeatable: true });
    if (!status.succeeded) throw statementFailure(what, status);
    const [result] = await this.read(status.parts);
    return (result?.rows ?? []) as Row[];
  }
}

export function statementFailure(what: string, { id, error }: StatementStatus, remark = ''): Error {
  const message = `Redshift did not finish ${what}: ${error ?? 'it gave no reason.'}\n${remark}`;
  return failure('StatementFailed', message.trim(), { statementId: id });
}
