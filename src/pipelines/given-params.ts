import { DrayageError } from '../operations/errors.js';
import type { Pipeline } from '../operations/pipeline-definition.js';
import { didYouMean } from '../operations/validate.js';
import type { Values } from './json.js';
import { withInner } from './nesting.js';
import { ownInput } from './task-input.js';
import { readsOf } from './templates.js';

/** Refuses a param that the pipeline neither declares nor reads: mistyped, it would leave the default in force. */
export function checkGivenParams(pipeline: Pipeline, given: Values): void {
  if (Object.keys(given).length === 0) return;
  const known = new Set<string | undefined>();
  for (const { params, tasks } of withInner(pipeline)) {
    for (const task of Object.values(tasks)) {
      for (const name of Object.keys({ ...params, ...task.params })) known.add(name);
      for (const [root, field] of readsOf([ownInput(task), task.forEach])) {
        if (root === 'params') known.add(field);
        const staysInSight = task.with?.definition !== undefined;
        if (root === 'run' && (field ?? 'params') === 'params' && !staysInSight) known.add(undefined);
      }
    }
  }
  // A template that takes the params whole may use any.
  const unknown = known.has(undefined) ? undefined : Object.keys(given).find((name) => !known.has(name));
  if (unknown === undefined) return;
  const hint = didYouMean(unknown, [...known] as string[]);
  throw new DrayageError('InvalidInput', `Pipeline ${pipeline.name} has no param "${unknown}".${hint}`);
}
