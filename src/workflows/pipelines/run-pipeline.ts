import {
  CancellationScope,
  defineQuery,
  makeContinueAsNewFunc,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import type { Opened, Opening } from '../../activities/pipelines/open.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import type { StoredValue } from '../../operations/pipelines.js';
import { type Progress, PROGRESS_QUERY } from '../../operations/protocol.js';
import { type Outcome, type PlannedTask, RECORD_QUERY, type RecordAnswer } from '../../pipelines/run-state.js';
import { defineWorkflow } from '../runtime/define.js';
import { failure } from '../runtime/failure.js';
import type { Run } from '../runtime/run.js';
import { Alerts, type Watches } from './alerts.js';
import { Books } from './books.js';
import { callLocally } from './call-locally.js';
import { Execution } from './execution.js';
import { progressOf } from './progress.js';
import { errorOf, UnitRunner } from './run-task.js';

const CARRY_MEMO = 'carriesOnFrom';
const MOST_LISTED = 10;

const recordQuery = defineQuery<RecordAnswer>(RECORD_QUERY);

/** What one history of a run hands to the next. */
interface Carry extends Pick<Opened, 'plan' | 'record' | 'environment' | 'repeated'> {
  watches: Watches;
  failures: [task: string, message: string][];
  warnings: string[];
}

function openingOf(input: Checked<'runPipeline'>): Opening {
  const { workflowId, firstExecutionRunId: firstRunId, startTime, typedSearchAttributes } = workflowInfo();
  const attribute = (name: string): unknown =>
    typedSearchAttributes.getAll().find(({ key }) => key.name === name)?.value;
  const [scheduleId, at] = [attribute('TemporalScheduledById'), attribute('TemporalScheduledStartTime')];
  const fire = typeof scheduleId === 'string' && at ? { scheduleId, at: new Date(at as Date).getTime() } : undefined;
  return { input, self: { workflowId, firstRunId }, startedAt: startTime.getTime(), fire };
}

async function open(input: Checked<'runPipeline'>, run: Run, label: string): Promise<Carry> {
  const stored = workflowInfo().memo?.[CARRY_MEMO] as StoredValue | undefined;
  if (stored) return (await callLocally('readPipelineValue', stored)) as Carry;
  setHandler(recordQuery, () => ({ retryOf: input.retryOf }));
  const opening = openingOf(input);
  const { startedAt, fire } = opening;
  try {
    const { scheduleId, nextFireAt: nextAt, ...opened } = await callLocally('openPipeline', opening);
    if (scheduleId) upsertMemo({ pipeline: scheduleId });
    const fires = fire && { scheduleId: fire.scheduleId, checkedUpTo: startedAt, nextAt };
    return { ...opened, watches: { startedAt, lateUpToMs: 0, fires }, failures: [], warnings: [] };
  } catch (error) {
    const cause = errorOf(error).message;
    const { alerts: rules, environment } = await callLocally('findAlertsOfRefusedRun', input);
    const alerts = new Alerts(run, { pipeline: label.replace(/^Pipeline /, ''), environment });
    alerts.send(rules, { event: 'failed', cause });
    await alerts.finish();
    throw error;
  }
}

function describeFailures({ failures, plan }: Carry, count: number): string {
  const lines = failures.map(([task, message]) => `${task}: ${message}`);
  const more = count > lines.length ? [`and ${count - lines.length} more`] : [];
  return [`${count} of the ${plan.tasks.length} tasks of ${plan.name} failed.`, ...lines, ...more].join('\n');
}

async function runTasks(input: Checked<'runPipeline'>, run: Run, label: string): Promise<Result<'runPipeline'>> {
  const carry = await open(input, run, label);
  const { plan, environment, failures } = carry;
  const books = new Books(plan, carry.record);
  setHandler(recordQuery, () => ({ record: books.record }));
  run.warnings.push(...carry.warnings);
  if (carry.repeated) {
    run.warn('The clocks went back, and the fire for this time of day has run already.');
    books.states.fill('skipped');
    return callLocally('reportPipeline', books.record);
  }

  const alerts = new Alerts(run, { pipeline: plan.name, environment });
  const runner = new UnitRunner(run, books, environment);
  const execution = new Execution(books, runner, (task: PlannedTask, { state, error, result }: Outcome) => {
    if (state === 'failed' && failures.length < MOST_LISTED) failures.push([task.name, error?.message ?? '']);
    if (state === 'failed' || state === 'succeeded')
      alerts.send(task.alerts, { event: state, task: task.name, cause: error?.message });
    const { warnings = [] } = (!task.registered && result ? result : {}) as { warnings?: string[] };
    for (const warning of warnings) if (run.warnings.length < MOST_LISTED) run.warn(`${task.name}: ${warning}`);
  });
  // Worked out when asked for, as it looks at every task.
  const progress = (): Progress => progressOf(books, execution.loops, [...failures, ...runner.notes]);
  setHandler(defineQuery<Progress>(PROGRESS_QUERY), progress);
  alerts.watch(books, carry.watches);

  const finished = await execution.drive();
  await alerts.finish();
  const scope = CancellationScope.current();
  if (!finished) {
    const stored = await books.store({ ...carry, record: books.record, warnings: run.warnings });
    const memo = { ...workflowInfo().memo, [CARRY_MEMO]: stored };
    // A cancellation would not carry over. A pipeline has no janitor, so unlike other runs it can continue as new.
    if (!scope.consideredCancelled) return makeContinueAsNewFunc({ memo })(input);
  }
  const unfinished = books.states.some((state) => state === 'pending' || state === 'running' || state === 'cancelled');
  books.states.forEach((state, at) => state === 'running' && (books.states[at] = 'cancelled'));
  run.report(progress());
  if (unfinished) await scope.cancelRequested;

  const result = await callLocally('reportPipeline', books.record);
  const failed = books.states.filter((state) => state === 'failed').length;
  const cause = failed > 0 ? describeFailures(carry, failed) : undefined;
  const task = failures.map(([name]) => name).join(', ') || undefined;
  alerts.send(plan.alerts, { event: cause ? 'failed' : 'succeeded', task, cause });
  await alerts.finish();
  if (cause) throw failure('PipelineFailed', cause, result);
  return result;
}

export const runPipeline = defineWorkflow('runPipeline', {
  plan: (input) => callLocally('previewPipeline', openingOf(input)),
  run: runTasks,
});
