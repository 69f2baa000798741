import type { PipelineInput } from '../../src/client.js';

/** Tasks that do nothing, each of which is a real activity: one after another, or all at once. */
export function shape(kind: 'chain' | 'fan', size: number): PipelineInput {
  const after = (at: number): string[] => (kind === 'chain' && at > 0 ? [`t${at - 1}`] : []);
  const tasks = Array.from({ length: size }, (_, at) => [`t${at}`, { run: 'noop', after: after(at) }]);
  return { name: kind, tasks: Object.fromEntries(tasks) };
}
