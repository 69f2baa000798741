import { Outcomes } from '../../client/pipeline-outcomes.js';
import type { ValueStore } from '../../client/pipeline-values.js';
import { checkInput, findOperation, isOperationName } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import type { Pipeline, Task } from '../../operations/pipeline-definition.js';
import type { Owner, TaskState } from '../../operations/pipelines.js';
import { shorten } from '../../operations/protocol.js';
import { isValues, type Values } from '../../pipelines/json.js';
import { digestOf, packDefinition } from '../../pipelines/packing.js';
import {
  type Held,
  type Outcome,
  outcomeKey,
  PIPELINE_TASK,
  type RunRecord,
  type Snapshot,
  STATE_LETTERS,
} from '../../pipelines/run-state.js';
import { taskScope } from '../../pipelines/scope.js';
import { dataParamsOf } from '../../pipelines/sql-guard.js';
import { renderInput } from '../../pipelines/task-input.js';
import { render } from '../../pipelines/templates.js';
import type { ActivityContext } from '../runtime/context.js';
import { withConnections } from './task-connections.js';
import { valueStore } from './values.js';

const MAX_ITEMS = 100_000;
const LARGEST_INPUT = 1_800_000;
// Up to 200 tasks start in one message to Temporal, which holds each input twice and takes 4 MB.
const LARGEST_IN_A_CROWD = 6000;

/** A task of a run. The ledger need hold only its own outcomes and those of the tasks that it reads. */
export interface TaskRef extends Omit<RunRecord, 'states'> {
  name: string;
  reads: [name: string, state: TaskState][];
}

interface Loaded extends Snapshot {
  task: Task;
  scope: Values;
  outcomes: Outcomes;
}

async function load({ name, reads, snapshot: held, ledger }: TaskRef, store: ValueStore): Promise<Loaded> {
  const [snapshot, outcomes] = await Promise.all([store.read(held), Outcomes.read(store, ledger)]);
  const task = snapshot.pipeline.tasks[name] as Task;
  const tasks = await Promise.all(reads.map(async ([other, state]) => [other, await outcomes.resolved(other, state)]));
  const scope = { ...taskScope(snapshot.pipeline, task, snapshot.facts), tasks: Object.fromEntries(tasks) as Values };
  return { ...snapshot, task, scope, outcomes };
}

/** The list of a `forEach`, and a letter for each item: those that have ended already do not run again. */
export async function expandPipelineTask(
  ref: TaskRef,
  context: ActivityContext,
): Promise<{ list: Held<unknown[]>; states: string; error?: Outcome['error'] }> {
  const store = await valueStore(context);
  const { task, scope, outcomes } = await load(ref, store);
  const list = render(task.forEach, scope);
  if (!Array.isArray(list))
    throw new DrayageError('InvalidInput', `forEach gave ${shorten(JSON.stringify(list), 60)}, which is not a list.`);
  if (list.length > MAX_ITEMS)
    throw new DrayageError('InvalidInput', `forEach gave ${list.length} items, and the most is ${MAX_ITEMS}.`);
  const earlier = list.map((item, index) => {
    const outcome = outcomes.get(outcomeKey(ref.name, index));
    // An item that failed before it was rendered has no digest.
    return outcome?.state === 'failed' || outcome?.item === digestOf(item) ? outcome : undefined;
  });
  return {
    list: await store.hold(list, ref.owner, LARGEST_IN_A_CROWD),
    states: earlier.map((outcome) => STATE_LETTERS[outcome?.state ?? 'pending']).join(''),
    error: earlier.find((outcome) => outcome?.error)?.error,
  };
}

/** An inner pipeline sees the dates, environment and event of the outer one, and goes on from its own last try. */
function innerInput(
  rendered: Values,
  { pipeline, facts, within, task, force }: Loaded,
  owner: Owner,
  retryOf?: string,
): Values {
  const { definition, params, date } = rendered;
  return {
    date: facts.time,
    environment: facts.environment,
    event: facts.event,
    ...rendered,
    ...(definition !== undefined && { definition: packDefinition(definition as Pipeline) }),
    ...(retryOf && { retryOf, force }),
    parent: {
      names: [...within, pipeline.name],
      owner,
      intervalStart: date ?? facts.intervalStart,
      dataParams: dataParamsOf(task, facts, isValues(params) ? params : {}),
    },
  };
}

export interface Prepared {
  /** Only a registered task type can take a reference. */
  input: Held<unknown>;
  label?: string | undefined;
  /** A digest of the `forEach` item. */
  item?: string | undefined;
}

/** Renders and validates a task's input. A large one is given only to a task that starts `alone`. */
export async function preparePipelineTask(
  { each, alone, ...ref }: TaskRef & { each?: { list: Held<unknown[]>; index: number } | undefined; alone: boolean },
  context: ActivityContext,
): Promise<Prepared | null> {
  const store = await valueStore(context);
  const loaded = await load(ref, store);
  const { task, facts, outcomes } = loaded;
  const looped = each && { item: (await store.read(each.list))[each.index], index: each.index };
  const item = looped && digestOf(looped.item);
  const rendered = renderInput(task, { ...loaded.scope, ...looped }, facts);
  if (!isOperationName(task.run)) return { input: await store.hold(rendered, ref.owner, LARGEST_IN_A_CROWD), item };

  const last = outcomes.get(outcomeKey(ref.name, each?.index));
  const value =
    task.run === PIPELINE_TASK
      ? innerInput(rendered, loaded, ref.owner, last?.item === item ? last?.run : undefined)
      : withConnections(context.config, facts.environment, task.run, rendered);
  const label = shorten(findOperation(task.run).label(checkInput(task.run, value)));
  const bytes = Buffer.byteLength(JSON.stringify(value));
  if (bytes > LARGEST_INPUT) {
    throw new DrayageError(
      'ValueTooLarge',
      `The input of ${task.run} is over 1.8 MB, which is the most for an operation.`,
    );
  }
  return bytes > LARGEST_IN_A_CROWD && !alone ? null : { input: { value }, label, item };
}
