import type { Progress } from '../../operations/protocol.js';
import type { PipelineDetail } from '../../pipelines/run-state.js';
import { table } from '../output.js';
import { STATE_MARKS } from './state-marks.js';

/** Lines that draw `progress.detail`. */
export function detailLines({ detail, total = 0 }: Progress): string[] {
  const { tasks, counts } = (detail ?? {}) as Partial<PipelineDetail>;
  if (!tasks || !counts) return [];
  const rows = tasks.map(({ name, state, note = '' }) => [`  ${STATE_MARKS[state].mark} ${name}`, state, note]);
  const summary = Object.entries(counts).map(([state, count]) => `${count} ${state}`);
  return [...table(rows).split('\n'), ...(total > tasks.length ? [`  In all: ${summary.join(', ')}`] : [])];
}
