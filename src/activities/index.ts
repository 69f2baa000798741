import { metricMeter } from '@temporalio/activity';
import { type ConfigInput, loadConfig } from '../connections/config.js';
import { Connections } from '../connections/connections.js';
import { checkInput, isOperationName, type OperationName } from '../operations/catalogue.js';
import { countResult } from '../operations/metrics.js';
import { ACTIVITY_PREFIX } from '../operations/protocol.js';
import { closeRecords, sweepScratch } from '../records/index.js';
import { activities } from './all.js';
import type { ActivityContext, Registered } from './runtime/context.js';
import { wrapActivity } from './runtime/wrap.js';

export type { ConfigInput };

/** Frees the scratch disk that activities use as a cache. It is also freed when the process exits. */
export const clearScratchCache = closeRecords;

export type ActivitiesOptions = Registered & {
  /** A config, or the path of its file. Default: `DRAYAGE_CONFIG`, else `drayage.config.yaml` if it exists. */
  config?: string | ConfigInput | undefined;
  /** Set this if a second worker serves these activities on `<queue>-heavy`. Otherwise all run on the one queue. */
  hasHeavyQueue?: boolean;
};

export type ActivityMap = Record<`drayage.${string}`, (input: unknown) => Promise<unknown>>;

type Activity = (input: unknown, context: ActivityContext) => unknown;

/** Users call operations from their own workflows, so these check their input and count their result themselves. */
function asOperation(name: OperationName, activity: Activity): Activity {
  return async (input, context) => {
    const result = await activity(checkInput(name, input), context);
    countResult(metricMeter, name, result);
    return result;
  };
}

/** Drayage's activities, to spread into the `activities` of a worker of your own. */
export function createActivities(options: ActivitiesOptions = {}): ActivityMap {
  const { config: given, hasHeavyQueue = false, ...registered } = options;
  const resources = Promise.all([loadConfig(given), sweepScratch()]).then(([config]) => {
    return { config, connections: new Connections(config), registered, hasHeavyQueue };
  });
  return Object.fromEntries(
    Object.entries(activities as Record<string, Activity>).map(([name, activity]) => [
      ACTIVITY_PREFIX + name,
      wrapActivity(isOperationName(name) ? asOperation(name, activity) : activity, resources),
    ]),
  );
}
