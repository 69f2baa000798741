import type { Drayage } from '../../client.js';
import { readPipelineFile } from '../../client/pipeline-file.js';
import { Outcomes } from '../../client/pipeline-outcomes.js';
import { readRecord } from '../../client/pipeline-record.js';
import { findSynced, notSynced } from '../../client/pipeline-schedule.js';
import { ValueStore } from '../../client/pipeline-values.js';
import { DrayageError, ignoringFailure } from '../../operations/errors.js';
import type { Pipeline, Task } from '../../operations/pipeline-definition.js';
import { inOrder, parentsOf } from '../../pipelines/order.js';
import { decodeStates, PIPELINE_TASK } from '../../pipelines/run-state.js';
import { type OutputOptions, print } from '../output.js';
import { withSession } from '../session.js';
import { drawAsMermaid, drawForTerminal, type GraphNode } from './draw.js';

interface GraphOptions extends OutputOptions {
  run?: string;
  mermaid?: boolean;
  environment?: string;
}

interface Graph {
  name: string;
  tasks: GraphNode[];
}

/** `innerOf` gives the tasks of a pipeline that a task has run, with their states. */
async function graphOf(
  { name, tasks }: Pipeline,
  states = '',
  innerOf?: (task: string) => Promise<Graph | undefined>,
): Promise<Graph> {
  const decoded = decodeStates(states);
  const stateOf = new Map(Object.keys(tasks).map((task, at) => [task, decoded[at]]));
  const parents = parentsOf(tasks);
  const nodes: GraphNode[] = [];
  for (const task of inOrder(parents)) {
    const { run, when, with: input } = tasks[task] as Task;
    const written = input?.definition as Pipeline | undefined;
    const inner =
      run === PIPELINE_TASK ? ((await innerOf?.(task)) ?? (written && (await graphOf(written)))) : undefined;
    nodes.push({
      name: task,
      run,
      after: parents.get(task) ?? [],
      when,
      state: stateOf.get(task),
      inner: inner?.tasks,
    });
  }
  return { name, tasks: nodes };
}

async function graphOfRun(drayage: Drayage, id: string): Promise<Graph | undefined> {
  const { record } = await readRecord(drayage.temporal, id);
  if (!record) return undefined;
  const store = new ValueStore(drayage.temporal, drayage.taskQueue);
  const [{ pipeline }, outcomes] = await Promise.all([
    store.read(record.snapshot),
    Outcomes.read(store, record.ledger),
  ]);
  return graphOf(pipeline, record.states, async (task) => {
    const run = outcomes.get(task)?.run;
    return run === undefined ? undefined : graphOfRun(drayage, run).catch(ignoringFailure('RunNotFound'));
  });
}

async function find(subject: string | undefined, { run, environment }: GraphOptions): Promise<Graph> {
  if (run !== undefined) {
    const found = await withSession(({ drayage }) => graphOfRun(drayage, run));
    if (!found)
      throw new DrayageError('RunNotFound', `Run "${run}" has not got past its checks, so it has no tasks to draw.`);
    return found;
  }
  if (subject === undefined) throw new DrayageError('InvalidInput', 'Give a file, a synced name, or --run ID.');
  if (/\.(ya?ml|json)$|\//i.test(subject)) return graphOf(await readPipelineFile(subject));
  return withSession(async ({ drayage }) => {
    const target = drayage.pipelines.target({ environment });
    const synced = await findSynced(target, subject);
    if (!synced) throw notSynced(target, subject);
    return graphOf(synced.pipeline);
  });
}

export async function graph(subject: string | undefined, options: GraphOptions): Promise<void> {
  const { name, tasks } = await find(subject, options);
  const mermaid = drawAsMermaid(tasks);
  if (options.json || options.mermaid) return print({ name, tasks, mermaid }, options, mermaid);
  process.stdout.write(`${drawForTerminal(tasks, process.stdout.isTTY && process.stdout.hasColors())}\n`);
}
