// A schedule lists, orders and configures its jobs just as a job does its tasks.
import { type RunRule, runRule, type Task } from '../../operations/pipeline-definition.js';
import { isValues, type Values } from '../json.js';
import { sortTasks } from '../order.js';
import { idOf, type Row, splitIds } from './attributes.js';
import type { Table } from './items.js';

export interface Level {
  member: 'job' | 'task';
  list: string;
  dependencies: string;
  configs: string;
}

interface Edge {
  id: string;
  parents: string[];
  when?: RunRule | undefined;
}

export interface Member {
  name: string;
  row: Row;
  params: Values;
  order: Pick<Task, 'after' | 'when' | 'evenIfFailed'>;
}

function readEdges(owner: Row, { member, dependencies }: Level): Edge[] {
  const entries = [owner.json(dependencies) ?? []].flat().filter((entry) => JSON.stringify(entry) !== '{}');
  return entries.map((entry) => {
    const { [`${member}_id`]: own, pid, when: said, trigger_rule: rule = said, ...rest } = isValues(entry) ? entry : {};
    const id = idOf(own);
    // With no `pid`, another key is most likely a mistyped one, and the order would be lost.
    if (!id || (pid === undefined && Object.keys(rest).length > 0)) {
      throw owner.problem(dependencies, `${JSON.stringify(entry)} is not like {"${member}_id": "1", "pid": "2"}`);
    }
    const when = runRule.optional().safeParse(typeof rule === 'string' ? rule.trim().toLowerCase() : rule);
    if (!when.success) throw owner.problem(dependencies, `\`when\` must be one of ${runRule.options.join(', ')}`);
    return { id, parents: pid === 0 ? [] : splitIds(pid).filter((parent) => parent !== id), when: when.data };
  });
}

/** An object under an id is for that member. Any other value is for all of them. */
function readConfigs(owner: Row, { member, configs }: Level): { shared: Values; own: Map<string, Values> } {
  const written = owner.json(configs);
  const entries = Array.isArray(written)
    ? written.map((entry): [string, unknown] => {
        const { [`${member}_id`]: id, ...params } = isValues(entry) ? entry : {};
        if (!idOf(id)) throw owner.problem(configs, 'expected params by id, as in {"1": {"name": "value"}}');
        return [idOf(id), params];
      })
    : Object.entries(owner.values(configs));
  return {
    shared: Object.fromEntries(entries.filter(([, value]) => !isValues(value))),
    own: new Map(entries.flatMap(([id, value]) => (isValues(value) ? [[id.trim(), value]] : []))),
  };
}

/** The row of an enabled member, or nothing for a disabled one. */
function findEnabled(id: string, owner: Row, { member, list }: Level, table: Table): Row | undefined {
  const rows = table.find(id);
  if (rows.length === 0) throw owner.problem(list, `${table.name} has no item with ${member}_id ${id}`);
  const [row, twin] = rows.filter((found) => found.isEnabled(member === 'task' || undefined));
  if (!row || !twin) return row;
  const advice = member === 'job' ? ` Say which, as in ${row.text('job_type')}/${id}.` : '';
  throw owner.problem(list, `${id} is both ${row.origin} and ${twin.origin}.${advice}`);
}

/** Any text as a task's name. */
export function toName(text: string): string {
  return text
    .replace(/[^\p{L}\p{M}\p{N}_ .()-]/gu, '_')
    .replace(/^[^\p{L}\p{N}]+/u, '')
    .replace(/^(.{60}).*/u, '$1');
}

function nameMembers(rows: Map<string, Row>, { member }: Level): Map<string, string> {
  const wanted = [...rows].map(
    ([id, row]) => [id, toName(row.text(`${member}_name`)) || toName(`${member}-${id}`)] as const,
  );
  const uses = new Map<string, number>();
  for (const [, name] of wanted) uses.set(name, (uses.get(name) ?? 0) + 1);
  const taken = new Set<string>();
  return new Map(
    wanted.map(([id, name]) => {
      let unique = uses.get(name) === 1 ? name : `${name}-${toName(id).slice(0, 30)}`;
      while (taken.has(unique)) unique += '_';
      taken.add(unique);
      return [id, unique];
    }),
  );
}

/** The enabled members of a schedule or a job, in their order. */
export function readMembers(owner: Row, level: Level, table: Table): Member[] {
  const { member, list, dependencies } = level;
  const configs = readConfigs(owner, level);
  // "0" means no parent, unless something has that id.
  const isId = (parent: string): boolean => parent !== '0' || table.find(parent).length > 0;
  const edges = readEdges(owner, level).map((edge) => ({ ...edge, parents: edge.parents.filter(isId) }));
  const named = edges.flatMap(({ id, parents }) => [...parents, id]);
  const ids = new Set(owner.has(list) ? splitIds(owner.item[list]) : [...named, ...configs.own.keys()]);
  const stray = named.find((id) => !ids.has(id));
  if (stray) throw owner.problem(dependencies, `it names ${member} ${stray}, which is not in ${list}`);

  const edgesOf = new Map([...ids].map((id): [string, Edge[]] => [id, []]));
  for (const edge of edges) edgesOf.get(edge.id)?.push(edge);
  const sorted = sortTasks(new Map([...edgesOf].map(([id, own]) => [id, own.flatMap(({ parents }) => parents)])));
  if ('cycle' in sorted) throw owner.problem(dependencies, `a cycle: ${sorted.cycle.join(' waits for ')}`);

  const rows = new Map<string, Row>();
  // What waits for a disabled member waits for that member's parents instead.
  const standIns = new Map<string, string[]>();
  const live = (parents: string[]): string[] => [
    ...new Set(parents.flatMap((parent) => standIns.get(parent) ?? parent)),
  ];
  for (const id of sorted.order) {
    const row = findEnabled(id, owner, level, table);
    if (row) rows.set(id, row);
    else standIns.set(id, live(edgesOf.get(id)?.flatMap(({ parents }) => parents) ?? []));
  }
  if (rows.size === 0) throw owner.problem(list, `there is no enabled ${member} to run`);

  const names = nameMembers(rows, level);
  const parentNames = (some: Edge[]): string[] =>
    live(some.flatMap(({ parents }) => parents)).map((id) => names.get(id) ?? id);
  return [...rows].flatMap(([id, row]) => {
    const own = edgesOf.get(id) ?? [];
    const rules = new Set(own.flatMap(({ when }) => when ?? []));
    const when = [...rules].find((rule) => rule.startsWith('one_'));
    if (when && rules.size > 1)
      throw owner.problem(dependencies, `${member} ${id} has both ${[...rules].join(' and ')}`);
    const after = parentNames(own);
    // Nothing that it waits for can fail any more.
    if (when === 'one_failed' && after.length === 0) return [];
    const strict = parentNames(own.filter((edge) => edge.when !== 'all_done'));
    const lenient = after.filter((parent) => !strict.includes(parent));
    const order =
      after.length === 0 ? {} : { after, ...(when && { when }), ...(lenient.length > 0 && { evenIfFailed: lenient }) };
    return { name: names.get(id) ?? id, row, params: { ...configs.shared, ...configs.own.get(id) }, order };
  });
}
