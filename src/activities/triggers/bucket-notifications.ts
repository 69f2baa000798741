import { isDeepStrictEqual } from 'node:util';
import {
  GetBucketNotificationConfigurationCommand,
  type NotificationConfiguration,
  PutBucketNotificationConfigurationCommand,
} from '@aws-sdk/client-s3';
import { explainingS3, openS3 } from '../../storage/s3-client.js';
import type { ActivityContext } from '../runtime/context.js';

interface Bucket {
  bucket: string;
  connection?: string | undefined;
}

export async function readNotifications(where: Bucket, context: ActivityContext): Promise<NotificationConfiguration> {
  const { client, sending } = await openS3(where, context);
  const { $metadata: _, ...configuration } = await client
    .send(new GetBucketNotificationConfigurationCommand({ Bucket: where.bucket }), sending)
    .catch(explainingS3(`read the notifications of bucket ${where.bucket}`));
  return configuration;
}

/** S3 replaces all of a bucket's notifications at once, so `change` gets them all. False if it changed nothing. */
export async function changeNotifications(
  where: Bucket,
  context: ActivityContext,
  change: (current: NotificationConfiguration) => NotificationConfiguration,
): Promise<boolean> {
  const current = await readNotifications(where, context);
  const NotificationConfiguration = change(current);
  if (isDeepStrictEqual(NotificationConfiguration, current)) return false;
  const { client, sending } = await openS3(where, context);
  await client
    .send(new PutBucketNotificationConfigurationCommand({ Bucket: where.bucket, NotificationConfiguration }), sending)
    .catch((error: Error) => {
      // A queue's new policy takes up to a minute to hold, so this one is tried again.
      if (error.message.startsWith('Unable to validate'))
        throw new Error(
          `S3 cannot reach a destination of bucket ${where.bucket}'s notifications. A queue must be in the bucket's region, and its KMS key must let S3 use it.`,
        );
      return explainingS3(`set the notifications of bucket ${where.bucket}`)(error);
    });
  return true;
}
