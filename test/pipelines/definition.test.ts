import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { aheadOfRun, checkPipeline, toPipeline } from '../../src/pipelines/check.js';
import { pipelineFromYaml } from '../../src/pipelines/from-yaml.js';
import { TaskGraph } from '../../src/pipelines/task-graph.js';
import { renderInput } from '../../src/pipelines/task-input.js';
import { renderText } from '../../src/pipelines/templates.js';
import { dateNames } from '../../src/pipelines/times.js';

const read = (text) => pipelineFromYaml(text, 'p.yaml', (pipeline) => aheadOfRun(pipeline, new Map()));
const withTask = (task, head = '') =>
  `name: p\ntasks:\n  a: { run: noop }\n  b:\n    ${task.split('\n').join('\n    ')}\n${head}`;

test.each(['\r\n', '\r'])('lines may end with %j', (end) => {
  expect(read(withTask('run: noop').replaceAll('\n', end))).toEqual(read(withTask('run: noop')));
});

test('a no-break space is named', () => {
  expect(() => read('name:\u00a0p\ntasks: {}')).toThrow(/line 1.*no-break space/);
});

describe('a file is refused with its line', () => {
  test.each([
    ['run: lodIntoTable', /^p\.yaml:5: tasks\.b\.run: .*Did you mean "loadIntoTable"/],
    ['run: noop\naftre: a', /^p\.yaml:6: tasks\.b: unknown field "aftre"\. Did you mean "after"/],
    ['run: noop\nafter: [a, c]', /^p\.yaml:6: tasks\.b\.after: there is no task "c"/],
    ['run: noop\nafter: b', /^p\.yaml:6: tasks\.b\.after: a cycle: b waits for b/],
    ['run: noop\ntimeout: 30', /^p\.yaml:6: .*with its unit/],
    ['run: noop\nwhen: one_failed', /^p\.yaml:6: .*needs tasks in `after`/],
    ['run: noop\nwith:\n  value: {{ ds }}', /^p\.yaml:7: .*needs quotes/],
    ['run: noop\nwith:\n  value: "{{ dss }}"', /^p\.yaml:7: .*Did you mean "ds"/],
    ['run: noop\nwith:\n  value: "{{ item }}"', /^p\.yaml:7: .*no "item"/],
    ['run: noop\nwith:\n  value: "{{ tasks.a.result }}"', /^p\.yaml:7: .*must be in its `after`/],
    ['run: noop\nwith:\n  value: "{{ macros.ds_add(ds, 1) }}"', /^p\.yaml:7: .*shift: -1/],
    ['run: noop\nforEach: "{{ ds }}"', /^p\.yaml:6: .*expected a list/],
    [
      'run: waitForStablePrefix\nwith:\n  prefix: "{{ params.p }}"\n  quitFor: 1m',
      /^p\.yaml:8: .*Did you mean "quietFor"/,
    ],
    ['run: waitForStablePrefix\nwith:\n  prefix: "s3://b/{{ ds }}"', /^p\.yaml:7: .*end it with \//],
    ['run: waitForStablePrefix', /^p\.yaml:4: tasks\.b\.with\.prefix: is required/],
    ['run: noop\nalerts: [{ on: late }]', /^p\.yaml:6: .*`late` and `after`/],
  ])('%j', (task, message) => expect(() => read(withTask(task))).toThrow(message));

  test.each([
    ["'0 0 12 * * ?'", /five fields/],
    ["'61 * * * *'", /not a schedule/],
    ["'0 0 30 2 *'", /not a schedule/],
    ["'@dayly'", /presets/],
    ['{ cron: "@daily", timezone: CET+1 }', /no time zone/],
    ['{ cron: "@daily", start: 01/02/2024 }', /not a date/],
    ['{ cron: "@daily", start: 2024-02-01, end: 2024-01-01 }', /before `start`/],
  ])('schedule: %s', (schedule, message) => {
    const reading = () => read(withTask('run: noop', `schedule: ${schedule}`));
    expect(reading).toThrow(/^p\.yaml:6: schedule/);
    expect(reading).toThrow(message);
  });

  test('a param that a schedule could not give', () => {
    const task = 'run: noop\nwith: { value: "{{ params.day }}" }';
    expect(read(withTask(task)).name).toBe('p');
    expect(() => read(withTask(task, 'schedule: "@daily"'))).toThrow('undefined variable: params.day');
  });

  test.each([
    ['', /holds `name` and `tasks`/],
    ['name: p\ntasks: {}', /at least one task/],
    ['name: p\ntasks:\n  a: { run: noop }\n  a: { run: noop }', /line 4/],
    ['name: p\ntasks:\n  a/b: { run: noop }', /p\.yaml:3: .*a name begins/],
    ['name: p\ntasks:\n  __proto__: { run: noop }', /__proto__/],
    ['name: p\ntasks: &t\n  a: { run: noop, with: *t }', /p\.yaml: /],
  ])('%j', (text, message) => expect(() => read(text)).toThrow(message));
});

test('templates may stand for values of any type, and digits stay as typed', () => {
  const task =
    'run: waitForStablePrefix\nafter: a\nwith: { prefix: "{{ tasks.a.result }}", minObjects: "{{ params.n }}" }';
  expect(read(withTask(task, 'params: { n: 2, zip: 007, day: 2024-01-01 }')).params).toEqual({
    n: 2,
    zip: '007',
    day: '2024-01-01',
  });
});

test('a field with nothing after it is absent', () => {
  expect(read(withTask('run: noop\nwith:\nafter:', 'params:')).tasks.b).toEqual({ run: 'noop', origin: 'p.yaml:4' });
});

test("a param's default is refused once, at its own line", () => {
  expect(() => read(withTask('run: noop', 'params: { day: "{{ dss }}" }'))).toThrow(/^p\.yaml:6: params\.day: [^\n]*$/);
});

test('in a retry, what follows a reused task still waits for the tasks before it', () => {
  const graph = new TaskGraph(
    [{ after: [] }, { after: [0], when: 'all_done' }, { after: [1] }],
    ['pending', 'succeeded', 'pending'],
  );
  expect(graph.ready.splice(0)).toEqual([0]);
  graph.end(0, 'succeeded');
  expect(graph.ready).toEqual([2]);
});

describe('templates', () => {
  const scope = {
    ...dateNames('2024-03-31T23:30:00.250Z', '2024-03-30T23:30:00Z'),
    params: { n: 0, list: [1, 2], none: null },
  };
  test.each([
    [
      '{{ execution_date }} {{ ds }} {{ ds_nodash }} {{ ts_nodash }}',
      '2024-03-31T23:30:00+00:00 2024-03-31 20240331 20240331T233000',
    ],
    ["{{ ds | shift: -1, 'month' }}", '2024-02-29'],
    ["{{ ds_nodash | shift: 1, 'day' }}", '20240401'],
    ["{{ ts | shift: 45, 'minutes' }}", '2024-04-01T00:15:00+00:00'],
    ["{{ ts | date: '%Y/%m/%d %H:%M' }}", '2024/03/31 23:30'],
    ["{{ ts | date: '%Y/%m/%d %H:%M', 'Asia/Taipei' }}", '2024/04/01 07:30'],
    ["{{ ds | date: '%d %b', 'America/New_York' }}", '31 Mar'],
    ['{{ params.n }}', 0],
    ['{{ params.list.size }} {{ params | size }}', '2 3'],
    ['{{ params.none }}', null],
    ['{{ params.list }}', [1, 2]],
    ['n={{ params.n }} {{ params.list | json }}', 'n=0 [1,2]'],
    ["{{ params.absent | default: 'x' }}", 'x'],
    ['{% for n in params.list %}{{ n }};{% endfor %}', '1;2;'],
    ['{% raw %}{{ kept }}{% endraw %}', '{{ kept }}'],
  ])('%s', (text, value) => expect(renderText(text, scope)).toEqual(value));

  test.each([
    ['{{ params.absent }}', /undefined variable/],
    ['a{{ params.absent }}', /undefined variable/],
    ['{{ params.size }}', /undefined variable/],
    ['a{{ params.size }}', /undefined variable/],
    ['{{ params.constructor }}', /undefined variable/],
    ['s3://b/{{ params.none }}/', /null/],
    ['a{{ params.list }}', /list or an object/],
    ['{{ params.n + 1 }}', /no calls or arithmetic/],
    ['{{ ds ts }}', /no calls or arithmetic/],
    ["{{ execution_date.strftime('%Y') }}", /no calls or arithmetic/],
    ['{{ ds | nothing }}', /undefined filter/],
    ["{{ 'now' | date: '%Y' }}", /not a date/],
    ["{{ ds | shift: '1d' }}", /shift takes/],
    ["{% include 'package.json' %}", /not found/],
  ])('%s is an error', (text, message) => expect(() => renderText(text, scope)).toThrow(message));
});

describe('SQL takes data only as parameters', () => {
  const facts = {
    id: 'r',
    time: '2024-01-01',
    intervalStart: '2024-01-01',
    vars: {},
    given: {},
    dataParams: [],
    event: { key: 'k' },
  };
  const check = (task, given = {}) => {
    const tasks = { a: { run: 'noop' }, b: { run: 'runRedshiftSql', after: 'a', ...task } };
    checkPipeline(toPipeline({ name: 'p', tasks }), { facts: { ...facts, given }, unknown: [] });
  };
  const inner = (value) => ({
    run: 'runPipeline',
    with: {
      params: { x: value },
      definition: { name: 'i', tasks: { q: { run: 'runRedshiftSql', with: { sql: "select '{{ params.x }}'" } } } },
    },
  });

  test.each([
    [{ with: { sql: "select '{{ tasks.a.result }}'" } }],
    [{ with: { sql: ['select 1', '{% assign k = event.key %}select {{ k }}'] } }],
    [{ forEach: '{{ tasks.a.result }}', with: { sql: 'drop table {{ item }}' } }],
    [{ with: { sql: "select '{{ params.who }}'" } }, { who: "O'Brien" }],
    [inner('{{ event.key }}')],
  ])('refuses %j', (task, given) => expect(() => check(task, given)).toThrow('under `parameters`'));

  test.each([
    [{ with: { sql: 'select :k', parameters: { k: '{{ event.key }}' } } }],
    [{ forEach: ['a', 'b'], with: { sql: "delete from {{ item }} where day = '{{ ds }}'" } }],
    [{ with: { sql: 'select * from {{ params.table }}' } }, { table: 'public.t' }],
    [inner('{{ ds }}')],
  ])('takes %j', (task, given) => expect(() => check(task, given)).not.toThrow());

  test('not even through the argument of a filter', () => {
    const task = {
      run: 'runRedshiftSql',
      with: { sql: "select {{ params.list | group_by_exp: 'x', 'event.key' | map: 'name' | join }}" },
    };
    expect(() => renderInput(task, { params: { list: [1] }, run: {}, event: facts.event }, facts)).toThrow(
      'undefined variable',
    );
  });
});

test('in any graph, every task ends, and none starts before its rule allows', async () => {
  const rule = fc.constantFrom('all_success', 'all_done', 'one_success', 'one_failed');
  const shape = fc.array(
    fc.record({ parents: fc.array(fc.nat(), { maxLength: 3 }), when: rule, fails: fc.boolean(), pick: fc.nat() }),
    { minLength: 1, maxLength: 12 },
  );
  const holds = (drawn) => {
    const nodes = drawn.map(({ parents, when }, at) => ({
      when,
      after: at === 0 ? [] : [...new Set(parents.map((n) => n % at))],
    }));
    const graph = new TaskGraph(
      nodes,
      nodes.map(() => 'pending'),
    );
    const allows = ({ when, after }) => {
      const states = after.map((at) => graph.states[at]);
      if (states.length === 0) return true;
      if (when === 'all_success') return states.every((state) => state === 'succeeded');
      if (when === 'all_done') return !states.includes('pending');
      return states.some((state) => (when === 'one_success' ? state === 'succeeded' : state.endsWith('failed')));
    };
    const ran = [];
    while (graph.ready.length > 0) {
      const [at] = graph.ready.splice(drawn[ran.length].pick % graph.ready.length, 1);
      expect(allows(nodes[at])).toBe(true);
      ran.push(at);
      graph.end(at, drawn[at].fails ? 'failed' : 'succeeded');
    }
    expect(graph.states).not.toContain('pending');
    expect(ran.toSorted((a, b) => a - b)).toEqual(nodes.flatMap((node, at) => (allows(node) ? at : [])));
  };
  await fc.assert(fc.property(shape, holds), { seed: 6, numRuns: 300 });
});
