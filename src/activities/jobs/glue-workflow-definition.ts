import { isDeepStrictEqual } from 'node:util';
import type { Glue, Trigger } from '@aws-sdk/client-glue';
import { ignoring } from '../../connections/aws-errors.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import { toMs } from '../../operations/duration.js';
import { DrayageError } from '../../operations/errors.js';
import { parseLocation } from '../../operations/location.js';
import type { ActivityContext } from '../runtime/context.js';
import { readNotifications } from '../triggers/bucket-notifications.js';
import { explainingGlue, glueClient } from './glue-client.js';
import { feedWorkflow, stopFeedingWorkflow } from './glue-event-rule.js';

type WorkflowInput = Checked<'createGlueWorkflow'>;

/** Marks the triggers that a later call may change or remove. */
const DESCRIPTION = 'Made by Drayage.';

function wantedTriggers({ workflow, jobs, event }: WorkflowInput): Trigger[] {
  const start: Trigger = event
    ? {
        Name: `${workflow}-on-event`,
        Type: 'EVENT',
        EventBatchingCondition: { BatchSize: event.batchSize, BatchWindow: Math.ceil(toMs(event.batchWindow) / 1000) },
      }
    : { Name: `${workflow}-on-demand`, Type: 'ON_DEMAND' };
  const after = (step: number): Trigger => ({
    Name: `${workflow}-step-${step + 1}`,
    Type: 'CONDITIONAL',
    Predicate: { Conditions: [{ LogicalOperator: 'EQUALS', JobName: jobs[step - 1]?.job, State: 'SUCCEEDED' }] },
  });
  return jobs.map(({ job, arguments: Arguments }, step) => ({
    ...(step === 0 ? start : after(step)),
    Description: DESCRIPTION,
    Actions: [{ JobName: job, Arguments }],
  }));
}

function essenceOf({ Actions = [], Predicate, EventBatchingCondition: batching }: Trigger): unknown {
  return [
    Actions.map(({ JobName, Arguments }) => [JobName, { ...Arguments }]),
    (Predicate?.Conditions ?? []).map(({ JobName, State }) => [JobName, State]),
    [batching?.BatchSize, batching?.BatchWindow],
  ];
}

async function allTriggers(glue: Glue): Promise<Trigger[]> {
  const { paginateGetTriggers } = await import('@aws-sdk/client-glue');
  const triggers: Trigger[] = [];
  for await (const page of paginateGetTriggers({ client: glue, pageSize: 200 }, {}))
    triggers.push(...(page.Triggers ?? []));
  return triggers;
}

async function putWorkflow(glue: Glue, { workflow: Name, maxConcurrentRuns }: WorkflowInput): Promise<boolean> {
  const { Workflow: found } = (await glue.getWorkflow({ Name }).catch(ignoring('EntityNotFoundException'))) ?? {};
  if (!found) await glue.createWorkflow({ Name, MaxConcurrentRuns: maxConcurrentRuns });
  else if (maxConcurrentRuns !== undefined && maxConcurrentRuns !== found.MaxConcurrentRuns) {
    const { Description, DefaultRunProperties } = found;
    await glue.updateWorkflow({ Name, Description, DefaultRunProperties, MaxConcurrentRuns: maxConcurrentRuns });
  }
  return !found;
}

async function putTrigger(
  glue: Glue,
  WorkflowName: string,
  wanted: Trigger,
  found: Trigger | undefined,
): Promise<void> {
  const { Name, Type, Actions } = wanted;
  const StartOnCreation = Type === 'CONDITIONAL' || undefined;
  if (!found) await glue.createTrigger({ ...wanted, Name, Type, Actions, WorkflowName, StartOnCreation });
  else if (!isDeepStrictEqual(essenceOf(found), essenceOf(wanted)))
    await glue.updateTrigger({ Name, TriggerUpdate: wanted });
}

/** Each step looks before it writes, so an attempt that loses a race to another run is mended by the next. */
export async function createGlueWorkflow(
  input: WorkflowInput,
  context: ActivityContext,
): Promise<Result<'createGlueWorkflow'>> {
  const { workflow, jobs, event, connection } = input;
  const glue = await glueClient(input, context);
  const failed = explainingGlue(`create Glue workflow ${workflow}`);
  for (const { job } of jobs) await glue.getJob({ JobName: job }).catch(explainingGlue(`read Glue job ${job}`));
  if (event) await readNotifications({ bucket: parseLocation(event.folder).bucket, connection }, context);
  const [wanted, existing] = [wantedTriggers(input), await allTriggers(glue).catch(failed)];
  const isWanted = ({ Name }: Trigger): boolean => wanted.some((trigger) => trigger.Name === Name);
  const isOurs = (trigger: Trigger): boolean =>
    trigger.WorkflowName === workflow && trigger.Description === DESCRIPTION;
  const startsIt = ({ WorkflowName, Type }: Trigger): boolean => WorkflowName === workflow && Type !== 'CONDITIONAL';
  const foreign = existing.find((trigger) => !isOurs(trigger) && (isWanted(trigger) || startsIt(trigger)));
  if (foreign) {
    const advice = 'Remove it, or choose another name for the workflow.';
    throw new DrayageError(
      'TriggerExists',
      `The Glue trigger ${foreign.Name} was not made by this operation. ${advice}`,
    );
  }

  const created = await putWorkflow(glue, input).catch(failed);
  for (const { Name, Type } of existing.filter((trigger) => isOurs(trigger) && !isWanted(trigger))) {
    if (Type === 'EVENT') await stopFeedingWorkflow(input, context);
    await glue.deleteTrigger({ Name }).catch(failed);
  }
  // Last to first, so that no run starts before its later jobs are in place.
  for (const trigger of wanted.toReversed()) {
    const found = existing.find(({ Name }) => Name === trigger.Name);
    await putTrigger(glue, workflow, trigger, found).catch(failed);
  }
  const ruleArn = event && (await feedWorkflow({ ...input, event }, context));
  return { created, triggers: wanted.map(({ Name = '' }) => Name), ruleArn };
}
