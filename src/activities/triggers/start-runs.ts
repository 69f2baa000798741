import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import pMap from 'p-map';
import { scheduleIdOf } from '../../client/pipeline-schedule.js';
import { formatLocation, parseLocation } from '../../operations/location.js';
import { shorten } from '../../operations/protocol.js';
import { DrayageError } from '../../operations/errors.js';
import { digestOf } from '../../pipelines/packing.js';
import { PIPELINE_TASK } from '../../pipelines/run-state.js';
import type { Arrival, Batching, PipelineRef } from '../../pipelines/triggers/protocol.js';
import { eventOf } from '../../pipelines/triggers/run-event.js';
import { openStore } from '../../storage/open-store.js';
import { ownDeployment } from '../pipelines/values.js';
import type { ActivityContext } from '../runtime/context.js';
import { triggerConnection } from './feeder.js';

const AT_ONCE = 16;

interface Starts {
  pipeline: PipelineRef;
  batching: Batching;
  batches: Arrival[][];
}

const urlOf = ({ bucket, key }: Arrival): string => formatLocation({ scheme: 's3', bucket, key });

/** Asks the bucket which of two readings of a key is the object. If it cannot tell, the key was encoded. */
async function settleKey(object: Arrival, { pipeline, batching }: Starts, context: ActivityContext): Promise<Arrival> {
  const { key, literalKey, etag } = object;
  if (literalKey === undefined) return object;
  const location = parseLocation(urlOf(object));
  const likeness = async (candidate: string): Promise<number> => {
    const store = await openStore(
      location,
      { connection: triggerConnection(batching, pipeline.environment, context) },
      context,
    );
    const found = await store.head({ ...location, key: candidate });
    return found ? 1 + Number(found.etag.replaceAll('"', '') === etag) : 0;
  };
  const [decoded = 0, literal = 0] = await pMap([key, literalKey], (candidate) =>
    likeness(candidate).catch((error: unknown) => {
      if (!(error instanceof DrayageError)) throw error;
      return 0;
    }),
  );
  return literal > decoded ? { ...object, key: literalKey } : object;
}

/** A run's id follows from its objects, so a second attempt starts none twice. Returns the number of batches. */
export async function startTriggeredRuns(starts: Starts, context: ActivityContext): Promise<number> {
  const { pipeline, batching, batches } = starts;
  const target = ownDeployment(pipeline.environment);
  const { staging } = context.config;
  const start = async (batch: Arrival[]): Promise<void> => {
    // Only workers know the config's staging folder. A run's own folder in it has a name of 20 hex digits.
    const isStaged = (url: string): boolean =>
      !!staging && url.startsWith(staging) && /^\/?[\da-f]{20}\//.test(url.slice(staging.length));
    const wanted = batch.filter((object) => !isStaged(urlOf(object)));
    const objects = await pMap(wanted, (object) => settleKey(object, starts, context), { concurrency: AT_ONCE });
    if (!objects[0]) return;
    const more = objects.length > 1 ? ` and ${objects.length - 1} more` : '';
    const label = shorten(`Pipeline ${pipeline.name}, for ${urlOf(objects[0])}${more}`);
    await target.temporal.workflow
      .start(PIPELINE_TASK, {
        workflowId: `${scheduleIdOf(target, pipeline.name)}-${digestOf(batch.map(({ id }) => id))}`,
        workflowIdReusePolicy: 'REJECT_DUPLICATE',
        taskQueue: target.taskQueue,
        args: [{ ...pipeline, event: eventOf(objects, batching) }],
        staticSummary: label,
        memo: { label },
      })
      .catch((error: unknown) => {
        if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      });
  };
  await pMap(batches, start, { concurrency: AT_ONCE, signal: context.signal });
  return batches.length;
}
