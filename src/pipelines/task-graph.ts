import type { TaskState } from '../operations/pipelines.js';
import type { PlannedTask } from './run-state.js';

type Node = Pick<PlannedTask, 'after' | 'when' | 'evenIfFailed'>;
type Tally = Record<'open' | 'succeeded' | 'failed' | 'skipped', number>;
type Verdict = 'wait' | 'run' | 'upstream_failed' | 'skipped';

/** Airflow's trigger rules of the same names. */
function judge({ when = 'all_success', after }: Node, { open, succeeded, failed, skipped }: Tally): Verdict {
  if (after.length === 0) return 'run';
  if ((when === 'one_success' && succeeded > 0) || (when === 'one_failed' && failed > 0)) return 'run';
  // Even a task that can no longer run waits for the rest, or a cleanup after it could start while they still work.
  if (open > 0) return 'wait';
  if (when === 'all_done') return 'run';
  if (failed > 0) return 'upstream_failed';
  return when === 'all_success' && skipped === 0 ? 'run' : 'skipped';
}

/** Tracks which tasks may start. Each edge is looked at once, however large the graph. */
export class TaskGraph {
  /** Tasks whose turn has come, in order. The caller takes them out. */
  readonly ready: number[] = [];
  private readonly vertices: { node: Node; tally: Tally; children: number[]; decided: boolean }[];

  /** `states` may hold the ends of an earlier run. The graph keeps it up to date. */
  constructor(
    nodes: Node[],
    readonly states: TaskState[],
  ) {
    this.vertices = nodes.map((node) => {
      const tally = { open: node.after.length, succeeded: 0, failed: 0, skipped: 0 };
      return { node, tally, children: [], decided: false };
    });
    nodes.forEach(({ after }, at) => after.forEach((parent) => this.vertices[parent]?.children.push(at)));
    const ended: number[] = [];
    nodes.forEach((_, at) => this.decide(at, ended));
    this.passOn(ended);
  }

  end(task: number, state: TaskState): void {
    this.states[task] = state;
    this.passOn([task]);
  }

  /** `ended` grows as tasks turn out not to run. */
  private passOn(ended: number[]): void {
    for (const parent of ended) {
      const state = this.states[parent];
      const counted = state === 'succeeded' || state === 'skipped' ? state : 'failed';
      for (const child of this.vertices[parent]?.children ?? []) {
        const vertex = this.vertices[child];
        if (!vertex) continue;
        vertex.tally.open--;
        vertex.tally[vertex.node.evenIfFailed?.includes(parent) ? 'succeeded' : counted]++;
        this.decide(child, ended);
      }
    }
  }

  private decide(task: number, ended: number[]): void {
    const vertex = this.vertices[task];
    const verdict = !vertex || vertex.decided ? 'wait' : judge(vertex.node, vertex.tally);
    if (!vertex || verdict === 'wait') return;
    vertex.decided = true;
    // One that has ended already still waits for its turn, so that what follows it also follows its parents.
    if (this.states[task] === 'pending' || this.states[task] === 'running') {
      if (verdict === 'run') return void this.ready.push(task);
      this.states[task] = verdict;
    }
    ended.push(task);
  }
}
