// Fits one more queue notification in among a bucket's others. S3 refuses two that could report the same event.
import type { NotificationConfiguration, QueueConfiguration } from '@aws-sdk/client-s3';
import { DrayageError } from '../../operations/errors.js';
import { digestOf } from '../../pipelines/packing.js';

const ALL_CREATIONS = 's3:ObjectCreated:*';
const OWN_ID = 'drayage-';

interface KeyEnds {
  prefix: string;
  suffix: string;
}

type Notification = Pick<QueueConfiguration, 'Id' | 'Events' | 'Filter'>;

function endsOf({ Filter }: Notification): KeyEnds {
  const rule = (name: string): string =>
    Filter?.Key?.FilterRules?.find(({ Name }) => Name?.toLowerCase() === name)?.Value ?? '';
  return { prefix: rule('prefix'), suffix: rule('suffix') };
}

const covers = (wide: KeyEnds, narrow: KeyEnds): boolean =>
  narrow.prefix.startsWith(wide.prefix) && narrow.suffix.endsWith(wide.suffix);
const shorter = (left: string, right: string): string => (left.length <= right.length ? left : right);

function overlaps(notification: Notification, { prefix, suffix }: KeyEnds): boolean {
  const other = endsOf(notification);
  return (
    (notification.Events ?? []).some((event) => event.startsWith('s3:ObjectCreated:')) &&
    (other.prefix.startsWith(prefix) || prefix.startsWith(other.prefix)) &&
    (other.suffix.endsWith(suffix) || suffix.endsWith(other.suffix))
  );
}

/** S3 wants other characters encoded, and its look-alikes do not. So its filter stops short of them, and ours does the rest. */
function plain({ prefix, suffix }: KeyEnds): KeyEnds {
  return { prefix: prefix.replace(/[^\w./-].*/s, ''), suffix: suffix.replace(/^.*[^\w./-]/s, '') };
}

/** Keeps every other notification. One of our own to the same queue is widened, as another pipeline may need it. */
export function withQueueNotification(
  current: NotificationConfiguration,
  QueueArn: string,
  given: KeyEnds,
): NotificationConfiguration {
  const { QueueConfigurations: queues = [], TopicConfigurations = [], LambdaFunctionConfigurations = [] } = current;
  const wanted = plain(given);
  const toQueue = queues.filter((queue) => queue.QueueArn === QueueArn);
  if (toQueue.some((queue) => queue.Events?.includes(ALL_CREATIONS) && covers(endsOf(queue), wanted))) return current;

  const own = toQueue.find((queue) => queue.Id?.startsWith(OWN_ID) && overlaps(queue, wanted));
  if (own) {
    const { prefix, suffix } = endsOf(own);
    const rest = { ...current, QueueConfigurations: queues.filter((queue) => queue !== own) };
    return withQueueNotification(rest, QueueArn, {
      prefix: shorter(prefix, wanted.prefix),
      suffix: shorter(suffix, wanted.suffix),
    });
  }
  const rival = [...queues, ...TopicConfigurations, ...LambdaFunctionConfigurations].find((other) =>
    overlaps(other, wanted),
  );
  if (rival) {
    const advice = 'Share its queue, fan out through SNS or EventBridge, or let the trigger list the folder.';
    throw new DrayageError(
      'NotificationOverlap',
      `The bucket's notification "${rival.Id}" reports some of the same objects, and S3 allows only one to. ${advice}`,
    );
  }
  const FilterRules = (['prefix', 'suffix'] as const).flatMap((Name) =>
    wanted[Name] ? { Name, Value: wanted[Name] } : [],
  );
  const added: QueueConfiguration = {
    Id: OWN_ID + digestOf([QueueArn, wanted]),
    QueueArn,
    Events: [ALL_CREATIONS],
    ...(FilterRules.length > 0 && { Filter: { Key: { FilterRules } } }),
  };
  return { ...current, QueueConfigurations: [...queues, added] };
}
