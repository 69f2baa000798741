import type { Task } from '../operations/pipeline-definition.js';
import { isValues, mapStrings, type Values } from './json.js';
import type { RunFacts } from './scope.js';
import { type Read, readsOf } from './templates.js';

const SQL_FIELD = /^(sql|query|select|statements?|where|(copy|unload)Options)$|(Sql|Query|Statements?)$/;
/** What could end a quoted value or a statement, or begin a comment. */
const SQL_SYNTAX = /['"`\\;]|--|\/\*|\$\$/;

/** Whether a field of a task's input is run as SQL. A `query` that is a map belongs to a URL. */
export function isSqlField(field: PropertyKey | undefined, value: unknown): boolean {
  return SQL_FIELD.test(String(field)) && !isValues(value);
}

type Given = Pick<RunFacts, 'given' | 'dataParams'>;

function holdsSqlSyntax(value: unknown): boolean {
  let found = false;
  mapStrings(value, (text) => (found ||= SQL_SYNTAX.test(text)));
  return found;
}

/** The params that must stay out of SQL text: those that hold data, and given ones that could change the statement. */
function unsafeParams({ given, dataParams }: Given): string[] {
  return [...dataParams, ...Object.keys(given).filter((name) => holdsSqlSyntax(given[name]))];
}

/** Whether a read gives a value that the pipeline's author did not write, and that therefore is no SQL. */
export function readsData([root, field]: Read, task: Task, facts: Given): boolean {
  if (root === 'item') return readsOf(task.forEach).some((read) => read[0] !== 'item' && readsData(read, task, facts));
  if (root !== 'params' && root !== 'run') return root === 'tasks' || root === 'event';
  const unsafe = unsafeParams(facts);
  if (root === 'params' && field !== undefined) return unsafe.includes(field);
  return unsafe.length > 0 && (field ?? 'params') === 'params';
}

/** The scope for SQL. The checks refuse reads of data; this also stops those that a filter's argument could hide. */
export function withoutData(scope: Values, task: Task, facts: Given): Values {
  const unsafe = unsafeParams(facts);
  const safe = (values: unknown): Values => {
    return Object.fromEntries(Object.entries(values as Values).filter(([name]) => !unsafe.includes(name)));
  };
  const kept = Object.entries(scope).filter(([root]) => !readsData([root], task, facts));
  return {
    ...Object.fromEntries(kept),
    params: safe(scope.params),
    run: { ...(scope.run as Values), params: safe(facts.given) },
  };
}

/** The params that a task hands to another pipeline and that hold data. `rendered` is what it hands over. */
export function dataParamsOf(task: Task, facts: Given, rendered: Values): string[] {
  const written = task.with?.params;
  // The other pipeline judges the text of its given params itself.
  const inherited = { given: {}, dataParams: facts.dataParams };
  return Object.keys(rendered).filter((name) => {
    if (isValues(written)) return readsOf(written[name]).some((read) => readsData(read, task, inherited));
    return readsOf(written).some((read) => readsData(read, task, inherited));
  });
}
