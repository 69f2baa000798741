import { isSecondFire } from '../../client/pipeline-fires.js';
import { scheduleIdOf } from '../../client/pipeline-schedule.js';
import { findEnvironment } from '../../connections/environments.js';
import type { Checked } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import type { Owner } from '../../operations/pipelines.js';
import type { Plan } from '../../operations/protocol.js';
import { checkPipeline } from '../../pipelines/check.js';
import { checkGivenParams } from '../../pipelines/given-params.js';
import { MAX_DEPTH } from '../../pipelines/nesting.js';
import { inOrder, parentsOf } from '../../pipelines/order.js';
import { planRun } from '../../pipelines/plan.js';
import { invalidPipeline } from '../../pipelines/problems.js';
import { type Outcome, type RunPlan, type RunRecord, type Snapshot, STATE_LETTERS } from '../../pipelines/run-state.js';
import { adjacentFire, earlierTwin, overlapOf } from '../../pipelines/schedule.js';
import type { RunFacts } from '../../pipelines/scope.js';
import { parseTime } from '../../pipelines/times.js';
import type { ActivityContext } from '../runtime/context.js';
import { carryOver, type EarlierRun, readEarlierRun, toLedger } from './earlier-run.js';
import { findDefinition } from './find-definition.js';
import { taskTypeSchemas } from './registered.js';
import { withConnections } from './task-connections.js';
import { ownDeployment, valueStore } from './values.js';

export interface Opening {
  input: Checked<'runPipeline'>;
  self: Owner;
  startedAt: number;
  /** Set if a schedule started the run. */
  fire?: { scheduleId: string; at: number } | undefined;
}

export interface Opened {
  plan: RunPlan;
  record: RunRecord;
  environment?: string | undefined;
  /** The synced pipeline that this is a run of, for `dray pipeline list`. */
  scheduleId?: string | undefined;
  /** The next fire, if a run that is still going makes Temporal drop it. */
  nextFireAt?: number | undefined;
  /** The clocks went back, and the fire for this time of day has run already. */
  repeated: boolean;
}

/** Finds the definition, fixes what its templates will see, and checks the whole. */
async function takeSnapshot(
  { input, self, startedAt, fire }: Opening,
  context: ActivityContext,
): Promise<{ snapshot: Snapshot; earlier?: EarlierRun | undefined; key?: string | undefined }> {
  const { config, registered } = context;
  const { parent, retryOf, date, force } = input;
  const earlier = retryOf === undefined ? undefined : await readEarlierRun(retryOf, await valueStore(context));
  const environment = input.environment ?? (earlier ? earlier.facts.environment : config.environment);
  const { variables: vars, alertChannels } = findEnvironment(config, environment);
  const found = await findDefinition(input, environment, context);
  const pipeline = found?.pipeline ?? earlier?.pipeline;
  if (!pipeline) throw new DrayageError('InvalidInput', `Run "${retryOf}" failed before any task ran. Start it anew.`);
  const within = parent?.names ?? [];
  if (within.length >= MAX_DEPTH) throw invalidPipeline(`Pipelines are nested too deep: ${within.join(' runs ')}.`);
  if (!parent) checkGivenParams(pipeline, input.params ?? {});

  const { schedule } = pipeline;
  // Of two equal times of day, cron fires at the first. Temporal may not, but the intervals must still meet.
  const firedAt = fire && ((schedule && earlierTwin(schedule, new Date(fire.at))) ?? fire.at);
  const time = date === undefined ? new Date(earlier?.facts.time ?? firedAt ?? startedAt) : parseTime(date).toJSDate();
  const previous = (schedule && adjacentFire(schedule, time, 'prev')) ?? time;
  const facts: RunFacts = {
    id: self.workflowId,
    time: time.toISOString(),
    intervalStart:
      parent?.intervalStart ??
      (date === undefined ? earlier?.facts.intervalStart : undefined) ??
      previous.toISOString(),
    environment,
    vars,
    given: { ...earlier?.facts.given, ...input.params },
    dataParams: parent?.dataParams ?? earlier?.facts.dataParams ?? [],
    event: input.event ?? earlier?.facts.event,
  };
  checkPipeline(pipeline, {
    facts,
    unknown: [],
    taskTypes: taskTypeSchemas(registered),
    alertChannels: Object.keys(alertChannels),
    inspect: ({ run }, known) => void withConnections(config, environment, run, known),
  });
  return { snapshot: { pipeline, facts, within, force }, earlier, key: found?.key };
}

export async function openPipeline(opening: Opening, context: ActivityContext): Promise<Opened> {
  const { input, self, fire } = opening;
  const { snapshot, earlier, key } = await takeSnapshot(opening, context);
  const { pipeline, facts } = snapshot;
  const plan = planRun(pipeline, input.parent ? [] : context.config.alerts);
  const store = await valueStore(context);
  const owner = input.parent?.owner ?? self;
  const kept = earlier ? await carryOver(earlier, snapshot, store, owner) : new Map<string, Outcome>();
  const record = {
    snapshot: await store.hold(snapshot, owner),
    ledger: await toLedger(kept, store, owner),
    owner,
    states: plan.tasks.map(({ name }) => STATE_LETTERS[kept.get(name)?.state ?? 'pending']).join(''),
  };
  const schedule = fire && pipeline.schedule;
  const isSynced = key?.startsWith(scheduleIdOf(ownDeployment(), ''));
  return {
    plan,
    record,
    environment: facts.environment,
    scheduleId: fire?.scheduleId ?? (isSynced ? key : undefined),
    nextFireAt:
      schedule && overlapOf(schedule) === 'skip'
        ? adjacentFire(schedule, new Date(opening.startedAt), 'next')?.getTime()
        : undefined,
    repeated: !!schedule && (await isSecondFire(ownDeployment(), fire.scheduleId, schedule, new Date(fire.at))),
  };
}

const MOST_STEPS_SHOWN = 1000;

export async function previewPipeline(opening: Opening, context: ActivityContext): Promise<Plan> {
  const { snapshot, earlier } = await takeSnapshot(opening, context);
  const { tasks } = snapshot.pipeline;

  const names = inOrder(parentsOf(tasks)).filter((name) => earlier?.outcomes.get(name)?.state !== 'succeeded');
  const steps = names.slice(0, MOST_STEPS_SHOWN).map((name) => {
    const { run, after = [] } = tasks[name] ?? {};
    return `${name}: ${run}${after.length > 0 ? `, after ${after.slice(0, 5).join(', ')}${after.length > 5 ? ' and more' : ''}` : ''}`;
  });
  return { steps, taskCount: names.length, environment: snapshot.facts.environment, date: snapshot.facts.time };
}
