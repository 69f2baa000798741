import type { TaskState } from '../../operations/pipelines.js';
import { type Progress, shorten } from '../../operations/protocol.js';
import { type PipelineDetail, taskOfKey } from '../../pipelines/run-state.js';
import type { Books } from './books.js';
import type { Loop } from './execution.js';

const MOST_SHOWN = 30;
const BY_INTEREST: TaskState[] = [
  'failed',
  'running',
  'cancelled',
  'pending',
  'upstream_failed',
  'skipped',
  'succeeded',
];

/** `notes` are by the key of a task or an item. */
export function progressOf({ plan, states }: Books, loops: Map<number, Loop>, notes: [string, string][]): Progress {
  const counts: PipelineDetail['counts'] = {};
  for (const state of states) counts[state] = (counts[state] ?? 0) + 1;
  const shown = states
    .map((state, at) => ({ state, at }))
    .sort((left, right) => BY_INTEREST.indexOf(left.state) - BY_INTEREST.indexOf(right.state))
    .slice(0, MOST_SHOWN)
    .sort((left, right) => left.at - right.at);
  const noteOf = new Map(notes.map(([key, note]) => [taskOfKey(key), note.split('\n')[0]]));
  const tasks = shown.map(({ state, at }) => {
    const [name = '', loop] = [plan.tasks[at]?.name, loops.get(at)];
    const items = loop && `${loop.count - loop.waiting.length - loop.open} of ${loop.count} items`;
    return { name, state, note: shorten([items, noteOf.get(name)].filter(Boolean).join('; ')) || undefined };
  });
  const done = states.length - (counts.pending ?? 0) - (counts.running ?? 0) - (counts.cancelled ?? 0);
  const detail: PipelineDetail = { tasks, counts };
  return { phase: `Pipeline ${plan.name}`, done, total: states.length, unit: 'tasks', detail };
}
