import { Context } from '@temporalio/activity';
import { explaining } from '../../connections/aws-errors.js';
import { findEnvironment, selectConnection } from '../../connections/environments.js';
import { workflowLink } from '../../connections/temporal.js';
import type { Checked } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import { type Alert, alertsSchema } from '../../operations/pipeline-definition.js';
import { unpackDefinition } from '../../pipelines/packing.js';
import { valueAt } from '../../pipelines/json.js';
import type { ActivityContext } from '../runtime/context.js';

export interface Notice {
  event: Alert['on'][number];
  pipeline: string;
  environment?: string | undefined;
  task?: string | undefined;
  cause?: string | undefined;
}

/** What a webhook gets. Slack and its like show `text`. */
interface Message extends Notice {
  text: string;
  run: string;
  link?: string | undefined;
}

const HEADLINES = { failed: 'failed', succeeded: 'succeeded', late: 'is late', skipped: 'skipped a fire' };

function compose(notice: Notice, { config }: ActivityContext): Message {
  const { event, pipeline, environment, task, cause } = notice;
  const { client, info } = Context.current();
  const run = info.workflowExecution?.workflowId ?? '';
  const link = config.uiUrl && workflowLink(config.uiUrl, client.options.namespace, run);
  const headline = `Pipeline ${pipeline}${environment ? ` (${environment})` : ''}${task ? `, task ${task},` : ''} ${HEADLINES[event]}`;
  return { ...notice, run, link, text: [headline, cause, link ?? `dray status '${run}'`].filter(Boolean).join('\n') };
}

async function publish(
  TopicArn: string,
  connection: string | undefined,
  { text }: Message,
  context: ActivityContext,
): Promise<void> {
  const { PublishCommand, SNSClient } = await import('@aws-sdk/client-sns');
  const region = TopicArn.split(':')[3];
  const sns = await context.connections.aws(
    `sns-${region}`,
    connection,
    (settings) => new SNSClient({ ...settings, region }),
  );
  // SNS takes a subject of under 100 ASCII characters.
  const Subject = (text.split('\n')[0] ?? '').replace(/[^ -~]/gu, '?').slice(0, 99);
  await sns.send(new PublishCommand({ TopicArn, Subject, Message: text }), { abortSignal: context.signal }).catch(
    explaining(`publish to ${TopicArn}`, {
      NotFoundException: ['TopicNotFound', 'there is no such topic.'],
      AuthorizationErrorException: ['AccessDenied', 'the worker needs sns:Publish.'],
    }),
  );
}

async function post(connection: string | undefined, message: Message, context: ActivityContext): Promise<void> {
  const [{ openHttp }, { checkStatus }] = await Promise.all([import('../http/client.js'), import('../http/status.js')]);
  const http = await openHttp(connection, context);
  // Chat services read <...> in `text` as mentions and links, and a cause can quote data.
  const text = message.text.replaceAll('<', '‹').replaceAll('>', '›');
  const headers = { 'content-type': 'application/json' };
  const answer = await http.send({
    method: 'POST',
    url: http.resolve(''),
    headers,
    body: JSON.stringify({ ...message, text }),
  });
  await checkStatus(answer);
  answer.body.resume();
}

export async function sendPipelineAlert(
  { to, notice }: { to: string; notice: Notice },
  context: ActivityContext,
): Promise<void> {
  const { config } = context;
  const message = compose(notice, context);
  if (to === 'log')
    return Context.current().log[notice.event === 'failed' ? 'error' : 'warn'](`Alert: ${message.text}`);
  // The environment itself may be what the run failed on.
  const environment = Object.hasOwn(config.environments, notice.environment ?? '') ? notice.environment : undefined;
  const channel = new Map(Object.entries(findEnvironment(config, environment).alertChannels)).get(to);
  if (!channel) throw new DrayageError('InvalidConfig', `The config's \`alertChannels\` has no "${to}".`);
  if ('webhook' in channel)
    return post(selectConnection(config, environment, 'http', channel.webhook), message, context);
  return publish(channel.sns, selectConnection(config, environment, 'aws', channel.connection), message, context);
}

/** Whom to tell of a run that failed its checks, and so has no plan. */
export function findAlertsOfRefusedRun(
  input: Checked<'runPipeline'>,
  { config }: ActivityContext,
): { alerts: Alert[]; environment?: string | undefined } {
  const own = alertsSchema.safeParse(valueAt(input.definition && unpackDefinition(input.definition), ['alerts']));
  return {
    alerts: own.data ?? (input.parent ? [] : config.alerts),
    environment: input.environment ?? config.environment,
  };
}
