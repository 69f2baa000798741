import type { TableRef } from '../../activities/dynamodb/client.js';
import type { TableStep } from '../../activities/dynamodb/tables.js';
import { toMs } from '../../operations/duration.js';
import type { TableDefinition } from '../../operations/dynamodb-table.js';
import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { failure } from '../runtime/failure.js';
import { definePoll } from '../runtime/poll.js';
import type { Run } from '../runtime/run.js';

const CHECK_EVERY_MS = 5000;

/** With a definition the table is to exist; without one it is to go. */
type Goal = TableRef & { definition?: TableDefinition };

const stepToward = definePoll<{ goal: Goal; step: TableStep }>('table', async ({ goal, step: earlier }) => {
  const { table, definition } = goal;
  const phase = `${definition ? 'Creating' : 'Deleting'} table ${table}`;
  const step = await (definition
    ? call('ensureTable', { ...goal, definition }, phase)
    : call('dropTable', goal, phase));
  return {
    state: { goal, step: { ...step, changed: step.changed || earlier.changed } },
    done: !step.waitingFor,
    progress: { phase, done: 0, note: step.waitingFor && `waiting for ${step.waitingFor}` },
  };
});

export async function settleTable(run: Run, goal: Goal, timeout: string): Promise<TableStep> {
  const pace = { checkEveryMs: CHECK_EVERY_MS, deadline: Date.now() + toMs(timeout), eager: true };
  const { state, timedOut } = await stepToward(run, { goal, step: { changed: false } }, pace);
  if (!timedOut) return state.step;
  throw failure('Timeout', `Gave up on table ${goal.table} after ${timeout}, waiting for ${state.step.waitingFor}.`);
}

export const createTable = defineWorkflow('createTable', {
  async run({ table, connection, timeout, ...definition }, run) {
    const { tableArn = '', changed } = await settleTable(run, { table, connection, definition }, timeout);
    return { tableArn, created: changed };
  },
});

export const deleteTable = defineWorkflow('deleteTable', {
  async run({ table, connection, timeout }, run) {
    return { deleted: (await settleTable(run, { table, connection }, timeout)).changed };
  },
});
