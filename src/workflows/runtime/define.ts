import {
  type ActivityOptions,
  CancellationScope,
  defineQuery,
  isCancellation,
  metricMeter,
  scheduleLocalActivity,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import type { ActivityResult } from '../../activities/all.js';
import type { ActivityOperationName, Checked, Input, OperationName, Result } from '../../operations/catalogue.js';
import {
  ACTIVITY_PREFIX,
  DRY_RUN_WORKFLOW,
  FINAL_PROGRESS_MEMO,
  MAY_HAVE_APPLIED_MEMO,
  type Plan,
  type Progress,
  PROGRESS_QUERY,
} from '../../operations/protocol.js';
import { countResult } from '../../operations/metrics.js';
import { callByName, RETRY } from './call.js';
import { showDetails } from './details.js';
import { endsRun, failure, rootFailure } from './failure.js';
import { type EndLineage, startLineage } from './lineage.js';
import { Run } from './run.js';

export type OperationWorkflow<Name extends OperationName> = (input: Input<Name>) => Promise<Result<Name>>;

interface Steps<Name extends OperationName> {
  run: (input: Checked<Name>, run: Run, label: string) => Promise<Result<Name>>;
  /** Makes the checks that `run` begins with, changes nothing, and says what `run` would do. */
  plan?: (input: Checked<Name>, run: Run) => Promise<Plan>;
  /** Whether an Update may change `run.rate`. */
  adjustableRate?: boolean;
}

const planners = new Map<string, (input: never, run: Run) => Promise<Plan>>();
/** Operations that are one activity, which counts its own result. */
const singleActivities = new Map<string, { heavy: boolean }>();

/** Validates, runs `body`, cleans up however it ends, and leaves a failure that reads well. */
async function operate<Outcome extends object>(
  operation: string,
  given: unknown,
  body: (input: never, run: Run, label: string) => Promise<Outcome>,
  adjustableRate = false,
): Promise<Outcome> {
  const run = new Run();
  if (adjustableRate) run.acceptRateChanges();
  setHandler(defineQuery<Progress>(PROGRESS_QUERY), () => run.progress);
  const cleanUp = async (): Promise<void> => {
    const reached = run.progress;
    await CancellationScope.nonCancellable(() => run.janitor.finish((note) => run.phase('Cleaning up', note)));
    run.report(reached);
    upsertMemo({ [FINAL_PROGRESS_MEMO]: reached, ...(run.mayHaveApplied && { [MAY_HAVE_APPLIED_MEMO]: true }) });
  };
  let endLineage: EndLineage | undefined;
  try {
    // Recorded in history, so that a default that changes in a later release cannot break replay.
    const { input, label, deployment } = await scheduleLocalActivity<ActivityResult<'validate'>>(
      `${ACTIVITY_PREFIX}validate`,
      [{ operation, input: given }],
      { startToCloseTimeout: '30s', retry: RETRY, summary: 'Validate the input' },
    );
    run.deployment = deployment;
    showDetails(label);
    if (deployment.hasLineage && workflowInfo().workflowType !== DRY_RUN_WORKFLOW)
      endLineage = startLineage(operation, input);

    const outcome = await body(input as never, run, label);
    await cleanUp();
    await endLineage?.('COMPLETE');
    return run.warnings.length > 0 ? { ...outcome, warnings: run.warnings } : outcome;
  } catch (error) {
    if (!endsRun(error)) throw error;
    await cleanUp();
    const { type, message, details } = rootFailure(error);
    await endLineage?.(isCancellation(error) ? 'ABORT' : 'FAIL', message);
    if (isCancellation(error)) throw error;

    throw failure(type ?? 'Error', [message, ...run.warnings].join('\n'), details?.[0]);
  }
}

function named<Workflow extends object>(name: string, workflow: Workflow): Workflow {
  // Temporal takes the workflow type from the function's name.
  return Object.defineProperty(workflow, 'name', { value: name });
}

export function defineWorkflow<Name extends OperationName>(name: Name, steps: Steps<Name>): OperationWorkflow<Name> {
  if (steps.plan) planners.set(name, steps.plan);
  return named(name, async (input: Input<Name>) => {
    const result = await operate(name, input, steps.run, steps.adjustableRate);
    if (!singleActivities.has(name)) countResult(metricMeter, name, result);
    return result;
  });
}

export function isSingleActivity(name: string): boolean {
  return singleActivities.has(name);
}

/** Where an operation that is a single activity runs. */
export function activityOptionsOf(name: string, run: Run): ActivityOptions {
  return singleActivities.get(name)?.heavy ? { taskQueue: run.deployment.heavyQueue } : {};
}

/** The workflow of an operation that is a single activity. */
export function activityWorkflow<Name extends ActivityOperationName>(
  name: Name,
  { heavy = false } = {},
): OperationWorkflow<Name> {
  singleActivities.set(name, { heavy });
  return defineWorkflow(name, {
    run: (input, run, label) => {
      run.phase(label);
      return callByName(name, input, label, activityOptionsOf(name, run));
    },
  });
}

/** Runs an operation's checks and returns its plan. It never reaches the operation's own steps. */
export function drayageDryRun({ operation, input }: { operation: string; input: unknown }): Promise<Plan> {
  return operate(operation, input, async (checked, run, label) => {
    return (await planners.get(operation)?.(checked, run)) ?? { steps: [label] };
  });
}
