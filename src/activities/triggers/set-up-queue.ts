import type { SQS } from '@aws-sdk/client-sqs';
import { ignoring } from '../../connections/aws-errors.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import { parseLocation } from '../../operations/location.js';
import { digestOf } from '../../pipelines/packing.js';
import type { ActivityContext } from '../runtime/context.js';
import { changeNotifications, readNotifications } from './bucket-notifications.js';
import { withQueueNotification } from './fit-notification.js';
import { explainingSqs, locateQueue } from './sqs.js';

// The most that SQS allows: fourteen days.
const MessageRetentionPeriod = '1209600';
const RECEIVES_BEFORE_DEAD = 10;

async function attributesOf(sqs: SQS, QueueUrl: string | undefined): Promise<{ QueueArn?: string; Policy?: string }> {
  return (await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes ?? {};
}

async function createQueue(sqs: SQS, QueueName: string): Promise<string> {
  const deadName = `${QueueName.slice(0, 75)}-dead`;
  const dead =
    (await sqs.getQueueUrl({ QueueName: deadName }).catch(ignoring('QueueDoesNotExist'))) ??
    (await sqs.createQueue({ QueueName: deadName, Attributes: { MessageRetentionPeriod } }));
  const { QueueArn: deadLetterTargetArn } = await attributesOf(sqs, dead.QueueUrl);
  const RedrivePolicy = JSON.stringify({ deadLetterTargetArn, maxReceiveCount: RECEIVES_BEFORE_DEAD });
  return (await sqs.createQueue({ QueueName, Attributes: { MessageRetentionPeriod, RedrivePolicy } })).QueueUrl ?? '';
}

/** Adds one statement for the bucket to the queue's policy. False if it was there. */
async function allowBucket(sqs: SQS, QueueUrl: string, bucket: string): Promise<{ arn: string; changed: boolean }> {
  const { QueueArn: arn = '', Policy } = await attributesOf(sqs, QueueUrl);
  const [, partition, , , account] = arn.split(':');
  const policy = JSON.parse(Policy || '{"Version":"2012-10-17"}') as {
    Statement?: { Sid?: string } | { Sid?: string }[];
  };
  const statements = [policy.Statement ?? []].flat();
  const statement = {
    Sid: `Drayage${digestOf(bucket)}`,
    Effect: 'Allow',
    Principal: { Service: 's3.amazonaws.com' },
    Action: 'sqs:SendMessage',
    Resource: arn,
    // A bucket's ARN names no account, and anyone can claim the name of a deleted bucket.
    Condition: {
      ArnEquals: { 'aws:SourceArn': `arn:${partition}:s3:::${bucket}` },
      StringEquals: { 'aws:SourceAccount': account },
    },
  };
  if (statements.some(({ Sid }) => Sid === statement.Sid)) return { arn, changed: false };
  await sqs.setQueueAttributes({
    QueueUrl,
    Attributes: { Policy: JSON.stringify({ ...policy, Statement: [...statements, statement] }) },
  });
  return { arn, changed: true };
}

export async function setUpTriggerQueue(
  { folder, suffix = '', queue, connection }: Checked<'setUpTriggerQueue'>,
  context: ActivityContext,
): Promise<Result<'setUpTriggerQueue'>> {
  const { bucket, key: prefix } = parseLocation(folder);
  const [where, ends] = [
    { bucket, connection },
    { prefix, suffix },
  ];
  const { sqs, address } = await locateQueue(queue, connection, context);
  const failed = explainingSqs(`set up queue ${queue}`);
  const notifications = await readNotifications(where, context);
  const found = (await sqs.getQueueUrl(address).catch(ignoring('QueueDoesNotExist')).catch(failed))?.QueueUrl;
  // This refuses an overlap before anything is made.
  withQueueNotification(notifications, (found && (await attributesOf(sqs, found).catch(failed)).QueueArn) ?? '', ends);

  const queueUrl = found ?? (await createQueue(sqs, address.QueueName).catch(failed));
  const { arn, changed } = await allowBucket(sqs, queueUrl, bucket).catch(failed);
  const notified = await changeNotifications(where, context, (current) => withQueueNotification(current, arn, ends));
  const changes = [
    !found && 'Created the queue and its dead-letter queue.',
    changed && `Allowed bucket ${bucket} to send to the queue.`,
    notified && `Added the bucket's notification.`,
  ];
  return { queueUrl, changes: changes.filter((change) => change !== false) };
}
