// The last resort, for when a janitor was itself terminated. Only a run's own history proves that a thing is ours,
// so this guesses at no names: it hands the dead janitor's last orders to a new one.
import type { Client } from '@temporalio/client';
import { type Cleanup, JANITOR_WORKFLOW, type JanitorState, shorten } from '../operations/protocol.js';
import { continues, decodeFirst, describeIfKnown, inputOf, isOpen } from './history.js';

export interface Leftovers {
  /** The run that made them. */
  run: string;
  janitor: string;
  /** What may remain, as in "table tmp_x". */
  what: string[];
}

interface Orphan extends Leftovers {
  state: JanitorState;
  taskQueue: string;
}

async function orphanOf(client: Client, janitor: string): Promise<Orphan | undefined> {
  const latest = await describeIfKnown(client, janitor);
  if (!latest || isOpen(latest) || latest.status.name === 'COMPLETED') return undefined;
  const state = (await inputOf(client, janitor)) as JanitorState;
  const { workflowId: run, firstRunId } = state.owner;
  const current = await describeIfKnown(client, run);
  const isSameChain = current && continues(current, firstRunId);
  if (isSameChain && isOpen(current)) return undefined;

  // The run may have withdrawn an order after its janitor died. Without its history that cannot be ruled out.
  const owner = isSameChain ? current : await describeIfKnown(client, run, firstRunId);
  if (!owner) return undefined;
  const { events } = await client.workflow.getHandle(run, owner.runId).fetchHistory();
  const orders = events?.findLast(({ signalExternalWorkflowExecutionInitiatedEventAttributes: signal }) => {
    return signal?.workflowExecution?.workflowId === janitor;
  })?.signalExternalWorkflowExecutionInitiatedEventAttributes;
  const cleanups = orders ? ((await decodeFirst(client, orders.input)) as Cleanup[]) : state.cleanups;
  if (cleanups.length === 0) return undefined;
  const what = cleanups.map((cleanup) => cleanup.what);
  return { run, janitor, what, state: { ...state, cleanups }, taskQueue: latest.taskQueue };
}

/** Lists what closed runs may have left because their janitor died. With `remove`, new janitors clean it up. */
export async function sweep(client: Client, remove: boolean): Promise<Leftovers[]> {
  const query = `WorkflowType = '${JANITOR_WORKFLOW}' AND ExecutionStatus IN ('Terminated', 'Failed', 'TimedOut', 'Canceled')`;
  const orphans = new Map<string, Orphan | undefined>();
  for await (const { workflowId } of client.workflow.list({ query })) {
    if (!orphans.has(workflowId)) orphans.set(workflowId, await orphanOf(client, workflowId));
  }
  const found = [...orphans.values()].filter((orphan) => orphan !== undefined);
  for (const { janitor: workflowId, state, taskQueue, run } of remove ? found : []) {
    const args = [{ ...state, ownerClosed: true }];
    await client.workflow.start(JANITOR_WORKFLOW, {
      workflowId,
      taskQueue,
      args,
      staticSummary: shorten(`Sweep after ${run}`),
    });
  }
  return found.map(({ run, janitor, what }) => ({ run, janitor, what }));
}
