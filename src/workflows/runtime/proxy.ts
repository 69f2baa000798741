import { type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../../activities/all.js';
import type { Input, OperationName, Result } from '../../operations/catalogue.js';
import { ACTIVITY_PREFIX } from '../../operations/protocol.js';
import { ACTIVITY_DEFAULTS } from './call.js';

export type DrayageActivities = {
  [Name in OperationName & keyof Activities]: (input: Input<Name>) => Promise<Result<Name>>;
};

/** Drayage's single-step operations, typed, to call from your own workflows. Start the others with `executeChild`. */
export function proxyDrayageActivities(options: ActivityOptions = {}): DrayageActivities {
  const prefixed = proxyActivities({ ...ACTIVITY_DEFAULTS, ...options });
  return new Proxy({} as DrayageActivities, { get: (_, name) => prefixed[ACTIVITY_PREFIX + String(name)] });
}
