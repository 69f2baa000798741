import { describeBadRow } from '../../operations/bad-rows.js';
import { parseOptions } from '../../operations/redshift-options.js';
import { MAX_BATCH_STATEMENTS } from '../../operations/redshift-script.js';
import { describeTableName } from '../../operations/redshift-text.js';
import { defineWorkflow } from '../runtime/define.js';
import { failure, withRemark } from '../runtime/failure.js';
import { emptySource, WarehouseSource } from '../warehouse/source.js';
import { checkDirect, checkStaged, type Load, type Preparation, type Prepared } from './load-files.js';
import { countsOf, loadErrors, loadFailure } from './load-outcome.js';
import { addColumnStep, createTableStep, lockStep, rowSteps, type Step } from './load-sql.js';
import { RedshiftSession, statementFailure } from './session.js';
import { type LoadInput, readColumns } from './table.js';

const isDirect = (input: LoadInput): boolean => input.copyOptions !== undefined || input.jsonPaths !== undefined;
const batchOf = (steps: Step[]): { statements: string[] } => ({ statements: steps.map(({ sql }) => sql) });

async function check(session: RedshiftSession, input: LoadInput): Promise<Load & { prepare: Preparation }> {
  const { connection, access } = await session.storage(input);
  const source = await WarehouseSource.list(session.run, input, { scheme: 's3://', connection });
  const existing = await readColumns(session, input);
  if (existing.length === 0 && !input.createTable) {
    throw failure('TableNotFound', `There is no table ${describeTableName(input)}. To create it, set \`createTable\`.`);
  }
  const load = { input, source, existing, access };
  return { ...load, prepare: await (isDirect(input) ? checkDirect(load) : checkStaged(load)) };
}

/** The load's transaction. New columns that do not fit its batch are added beforehand. */
async function transactionOf(session: RedshiftSession, load: Load, { added, keys, copy }: Prepared): Promise<Step[]> {
  const { input, existing } = load;
  const rows = rowSteps(input, [...existing, ...added], keys, copy);
  if (existing.length === 0) return [createTableStep(input, added), ...rows];
  const lock = input.mode === 'upsert' ? [lockStep(input)] : [];
  const additions = added.map((column) => addColumnStep(input, column));
  while (lock.length + additions.length + rows.length > MAX_BATCH_STATEMENTS) {
    const what = `the new columns of ${describeTableName(input)}`;
    const status = await session.execute(what, batchOf(additions.splice(0, MAX_BATCH_STATEMENTS)), {
      repeatable: true,
    });
    if (!status.succeeded) throw statementFailure(what, status);
  }
  const steps = [...lock, ...additions, ...rows];
  return steps.length > 0 ? steps : [{ sql: 'SELECT 1' }];
}

export const loadRedshift = defineWorkflow('loadRedshift', {
  async plan(input, run) {
    const { source, existing } = await check(new RedshiftSession(run, input), input);
    const table = describeTableName(input);
    const steps = [
      ...(isDirect(input) ? [] : ['Check every row and stage it']),
      ...(existing.length > 0 ? [] : [`Create ${table}`]),
      `COPY into ${table}, as one ${input.mode}`,
    ];
    const columns = Object.fromEntries(existing.map(({ name, type }) => [name, type]));
    return { steps, objectCount: source.plan.objectCount, bytes: source.plan.bytes, columns };
  },

  async run(input, run) {
    const table = describeTableName(input);
    const session = new RedshiftSession(run, input);
    const load = await check(session, input);
    const prepared = await load.prepare();
    if (input.mode === 'replace' && !prepared.copy && !input.allowEmpty) throw emptySource(table);
    const steps = await transactionOf(session, load, prepared);
    const status = await session.executeOnFiles(`the load into ${table}`, batchOf(steps), input.mode !== 'append');
    if (!status.succeeded) throw await loadFailure(session, table, steps, status);

    const maySkip = parseOptions(input.copyOptions).keywords.includes('MAXERROR');
    const [counts, skipped] = await Promise.all([
      countsOf(session, steps, status),
      maySkip ? loadErrors(session, status) : { count: 0, first: [] },
    ]).catch((error: unknown) => {
      throw withRemark(error, `The load into ${table} itself was committed. Do not run it again.`);
    });
    if (skipped.count > 0)
      run.warn(['MAXERROR let Redshift skip rows:', ...skipped.first.map(describeBadRow)].join('\n'));
    const created = load.existing.length === 0;
    return {
      rowsLoaded: counts.copied - counts.duplicates,
      inserted: input.mode === 'upsert' ? counts.inserted : counts.copied,
      updated: counts.updated,
      deleted: counts.deleted - counts.restored,
      duplicates: counts.duplicates,
      ...(prepared.staged?.rejection ?? { rejected: skipped.count }),
      staged: !isDirect(input),
      created,
      columnsAdded: created ? [] : prepared.added.map(({ name }) => name),
      statementId: status.id,
    };
  },
});
