import { describe, expect, test } from 'vitest';
import { taskScope } from '../../src/pipelines/scope.js';
import { compileLoneJob, compileTables } from '../../src/pipelines/tables/compile.js';

const settings = { scheduler: 'mwaa_scheduler', job: 'mwaa_job', task: 'mwaa_task', retries: 2, retryDelay: '30s' };
const task = (id, more) => ({
  task_id: id,
  task_name: `t${id}`,
  task_type: 'REDSHIFT-SQL',
  task_params: '{"sql":"select 1"}',
  status: 1,
  ...more,
});
const job = (id, more) => ({
  job_type: 'etl',
  job_id: id,
  job_name: `j${id}`,
  job_params: '',
  task_list: '1',
  job_task_dependencies: '',
  status: 1,
  ...more,
});
const schedule = (id, more) => ({
  schedule_id: id,
  schedule_name: `s${id}`,
  schedule_params: '{"schedule_interval":"0 0 12 * * "}',
  job_list: '1',
  schedule_job_dependencies: '',
  status: 1,
  ...more,
});
const tables = (given) => ({
  settings,
  schedules: [schedule('1')],
  jobs: [job('1'), job('2')],
  tasks: ['1', '2', '3'].map((id) => task(id)),
  ...given,
});
const compile = (given) => compileTables(tables(given), new Map([['mine', undefined]]));
const orderOf = ({ tasks }) => Object.fromEntries(Object.entries(tasks).map(([name, { after = [] }]) => [name, after]));
const jobOf = (more, given) => compile({ jobs: [job('1', more)], ...given })[0].pipeline.tasks.j1.with.definition;

describe('as people type them', () => {
  test.each([
    ['1,2'],
    ['1, 2,'],
    [' 1 ，2 '],
    ['[1, 2]'],
    ['"1","2"'],
    [[1, '2']],
    [new Set(['1', '2'])],
    [undefined],
    [''],
  ])('task_list %j', (task_list) => {
    expect(orderOf(jobOf({ task_list, job_task_dependencies: '[{"task_id":"1","pid":2}]' }))).toEqual({
      t2: [],
      t1: ['t2'],
    });
  });

  test.each([['""'], ['null'], ['0'], ['"0"'], ['"1"']])('pid %s is no parent', (pid) => {
    expect(orderOf(jobOf({ job_task_dependencies: `[{"task_id":"1","pid":${pid}}]` }))).toEqual({ t1: [] });
  });

  test.each([
    [1, false],
    ['1', false],
    [' 1 ', false],
    [true, false],
    [0, true],
    ['0', true],
  ])('status %j', (status, paused) => {
    expect(compile({ schedules: [schedule(1, { status })] })[0].pipeline).toMatchObject({
      paused,
      schedule: { cron: '0 0 12 * *' },
    });
  });

  test('ids are text, so 01 and a are ids', () => {
    expect(orderOf(jobOf({ task_list: '01,a' }, { tasks: [task('01'), task('a'), task('1')] }))).toEqual({
      t01: [],
      ta: [],
    });
  });

  test('SQL keeps its line breaks, and numbers their digits', () => {
    const task_params = '{"sql":"-- note\nselect :n","parameters":{"n":12345678901234567890}}';
    expect(jobOf({}, { tasks: [task(1, { task_params, status: undefined })] }).tasks.t1).toMatchObject({
      run: 'runRedshiftSql',
      with: { sql: '-- note\nselect :n', parameters: { n: '12345678901234567890' } },
    });
  });

  test('a task can be any operation or a registered type, with native maps', () => {
    const tasks = [
      task('1', { task_type: 'noop', task_params: { value: new Set([1]) } }),
      task('2', { task_type: 'mine', retries: '0', timeout: 90 }),
    ];
    expect(jobOf({ task_list: '1,2' }, { tasks }).tasks).toMatchObject({
      t1: { run: 'noop', with: { value: [1] } },
      t2: { run: 'mine', retries: 0, timeout: '90s' },
    });
  });

  test('tasks of one name stay apart', () => {
    const tasks = [task('1', { task_name: '载入/a' }), task('2', { task_name: '载入/a' })];
    expect(Object.keys(jobOf({ task_list: '1,2' }, { tasks }).tasks)).toEqual(['载入_a-1', '载入_a-2']);
  });
});

test('the innermost params win', () => {
  const [{ pipeline }] = compile({
    schedules: [
      schedule('1', {
        schedule_params: '{"schedule_interval":null,"a":1,"b":1,"c":1,"d":1}',
        schedule_job_configs: '{"1":{"b":2,"c":2,"d":2},"2":{"a":9}}',
      }),
    ],
    jobs: [job('1', { task_list: undefined, job_params: '{"c":3,"d":3}', job_task_configs: '{"3":{"d":4}}' })],
  });
  const inner = pipeline.tasks.j1.with.definition;
  const { params } = taskScope(inner, inner.tasks.t3, { time: '2024-01-01', intervalStart: '2024-01-01', given: {} });
  expect(params).toMatchObject({ a: 1, b: 2, c: 3, d: 4 });
});

test('a disabled task is left out, and the order through it is kept', () => {
  const job_task_dependencies = '[{"task_id":"3","pid":"2"},{"task_id":"2","pid":"1"}]';
  const tasks = [task('1'), task('2', { status: 0, task_params: 'broken' }), task('3')];
  expect(orderOf(jobOf({ task_list: '1,2,3', job_task_dependencies }, { tasks }))).toEqual({ t1: [], t3: ['t1'] });
});

test('only the dependency that says so lets a job run after a failure', () => {
  const schedule_job_dependencies = '[{"job_id":"3","pid":"1","when":"all_done"},{"job_id":"3","pid":"2"}]';
  const [{ pipeline }] = compile({
    schedules: [schedule('1', { job_list: '1,2,3', schedule_job_dependencies })],
    jobs: [job('1'), job('2'), job('3')],
  });
  expect(pipeline.tasks.j3).toMatchObject({ after: ['j1', 'j2'], evenIfFailed: ['j1'] });
});

describe('a broken item breaks only the schedules that use it, and is named', () => {
  const JOB = 'mwaa_job (job_type etl, job_id 2)';
  test.each([
    [{ jobs: [job('2', { job_task_dependencies: '[{"task_id":' })] }, `${JOB}: job_task_dependencies: it is not JSON`],
    [{ jobs: [job('2', { job_params: "{'a': 1}" })] }, 'straight double quotes'],
    [{ jobs: [job('2', { task_list: '9' })] }, `${JOB}: task_list: mwaa_task has no item with task_id 9`],
    [{ jobs: [job('2', { task_list: undefined })] }, `${JOB}: task_list: there is no enabled task`],
    [{ jobs: [job('2', { status: 'yes' })] }, `${JOB}: status: it is "yes"`],
    [{ jobs: [job('2', { status: 0 })] }, 'job_list: there is no enabled job'],
    [
      { jobs: [job('2', { job_task_dependencies: '[{"task_id":"1","pid":"2"}]' })] },
      'task 2, which is not in task_list',
    ],
    [{ jobs: [job('2', { job_task_dependencies: '[{"task_id":"1","parent":"2"}]' })] }, 'is not like'],
    [
      {
        jobs: [job('2', { task_list: '1,2', job_task_dependencies: '[{"task_id":1,"pid":2},{"task_id":2,"pid":1}]' })],
      },
      'a cycle: 1 waits for 2 waits for 1',
    ],
    [{ jobs: [job('2'), job('2', { job_type: 'ml' })] }, 'Say which, as in etl/2'],
    [{ tasks: [task('4', { task_type: 'SPARK' })] }, 'mwaa_task (task_id 4): '],
    [{ tasks: [task('4', { task_params: '{"sqll":"x"}' })] }, 'Did you mean "sql"'],
    [{ tasks: [task('4', { task_params: '{"sql":"{{ params.absent }}"}' })] }, 'undefined variable: params.absent'],
    [{ schedule: { schedule_params: '{"schedule_interval":"daily"}' } }, 'mwaa_scheduler (schedule_id 2): schedule: '],
    [{ schedule: { schedule_params: '{"interval":"@daily"}' } }, 'no "schedule_interval"'],
  ])('%j', ({ jobs = [job('2', { task_list: '4' })], tasks = [task('4')], schedule: more }, message) => {
    const schedules = [schedule('1'), schedule('2', { job_list: '2', ...more })];
    const [sound, broken] = compile({ schedules, jobs: [job('1'), ...jobs], tasks: [task('1'), task('2'), ...tasks] });
    expect(sound.pipeline.name).toBe('s1');
    expect(broken).toMatchObject({ name: 's2', problem: expect.stringContaining(message) });
  });

  test('two schedules of one name, unless one is disabled', () => {
    const twin = (status) => compile({ schedules: [schedule('1'), schedule('0', { schedule_name: 's1', status })] });
    expect(twin(1)).toMatchObject([{ problem: expect.stringContaining('has the same name') }]);
    expect(twin(0)).toMatchObject([{ key: '1', pipeline: { paused: false } }]);
  });
});

test.each(['2', 'etl/2', 'j2', 'job-j2'])('job %s can be run alone', (name) => {
  expect(compileLoneJob(tables(), name)).toMatchObject({ name: 'j2', defaults: { retries: 2, retryDelay: '30s' } });
});
