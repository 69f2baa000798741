// The EventBridge rule that carries a bucket's events to a Glue workflow.
import type { EventBridge } from '@aws-sdk/client-eventbridge';
import { explaining, ignoring } from '../../connections/aws-errors.js';
import type { Checked } from '../../operations/catalogue.js';
import { OWN_FOLDER, parseLocation } from '../../operations/location.js';
import { digestOf } from '../../pipelines/packing.js';
import type { ActivityContext } from '../runtime/context.js';
import { changeNotifications } from '../triggers/bucket-notifications.js';

type WorkflowInput = Checked<'createGlueWorkflow'>;
type Event = NonNullable<WorkflowInput['event']>;

const TARGET_ID = 'glue-workflow';

function eventBridge({ connection }: WorkflowInput, { connections }: ActivityContext): Promise<EventBridge> {
  return connections.aws('eventbridge', connection, async (settings) => {
    return new (await import('@aws-sdk/client-eventbridge')).EventBridge(settings);
  });
}

/** A rule's name has 64 characters at most, and fewer kinds of them than a workflow's. */
function ruleNameOf(workflow: string): string {
  return `drayage-${workflow.replace(/[^\w.-]/g, '-').slice(0, 39)}-${digestOf(workflow)}`;
}

function patternOf({ folder, suffix }: Event): string {
  const { bucket, key } = parseLocation(folder);
  const literal = (text: string): string => text.replace(/[\\*]/g, '\\$&');
  const inFolder = key ? { prefix: key } : { 'anything-but': { prefix: OWN_FOLDER } };
  // The entries of one list are alternatives, so only a wildcard can ask for both ends.
  const keys = suffix === undefined ? inFolder : { wildcard: `${literal(key)}*${literal(suffix)}` };
  const detail = { bucket: { name: [bucket] }, object: { key: [keys] } };
  return JSON.stringify({ source: ['aws.s3'], 'detail-type': ['Object Created'], detail });
}

/** Returns the rule's ARN. */
export async function feedWorkflow(input: WorkflowInput & { event: Event }, context: ActivityContext): Promise<string> {
  const { workflow, event, connection } = input;
  const [client, Rule] = [await eventBridge(input, context), ruleNameOf(workflow)];
  const failed = explaining(`put the EventBridge rule ${Rule}`, {
    InvalidEventPatternException: ['InvalidRequest', 'EventBridge does not accept that folder and suffix.'],
  });
  const { RuleArn = '' } = await client.putRule({ Name: Rule, EventPattern: patternOf(event) }).catch(failed);
  const [, partition, , region, account] = RuleArn.split(':');
  const Arn = `arn:${partition}:glue:${region}:${account}:workflow/${workflow}`;
  const { FailedEntries: [refusal] = [] } = await client
    .putTargets({ Rule, Targets: [{ Id: TARGET_ID, Arn, RoleArn: event.role }] })
    .catch(failed);
  if (refusal) throw new Error(`EventBridge did not take ${Arn} as a target: ${refusal.ErrorMessage}`);
  await changeNotifications({ bucket: parseLocation(event.folder).bucket, connection }, context, (current) => ({
    ...current,
    EventBridgeConfiguration: {},
  }));
  return RuleArn;
}

export async function stopFeedingWorkflow(input: WorkflowInput, context: ActivityContext): Promise<void> {
  const [client, Rule] = [await eventBridge(input, context), ruleNameOf(input.workflow)];
  await client
    .removeTargets({ Rule, Ids: [TARGET_ID] })
    .then(() => client.deleteRule({ Name: Rule }))
    .catch(ignoring('ResourceNotFoundException'))
    .catch(explaining(`remove the EventBridge rule ${Rule}`));
}
