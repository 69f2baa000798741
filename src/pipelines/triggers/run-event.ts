import type { PipelineEvent } from '../../operations/trigger.js';
import type { Arrival, Batching } from './protocol.js';

/** What a run's templates read as `event`. Only a run that can never hold two objects has `event.key` and its like. */
export function eventOf(arrivals: Omit<Arrival, 'id'>[], { size: batchSize }: Pick<Batching, 'size'>): PipelineEvent {
  const objects = arrivals.map(({ bucket, key, size = null, etag = null, versionId = null, time = null }) => {
    return { url: `s3://${bucket}/${key}`, bucket, key, size, etag, versionId, time };
  });
  return { ...(batchSize === 1 && objects[0]), objects, urls: [...new Set(objects.map(({ url }) => url))] };
}
