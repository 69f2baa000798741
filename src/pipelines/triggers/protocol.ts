// What the senders of objects and the trigger workflows agree on. Workflows load this file.
import { toMs } from '../../operations/duration.js';
import type { Trigger } from '../../operations/trigger.js';

export const BATCHER_WORKFLOW = 'drayageTrigger';
export const QUEUE_WORKFLOW = 'drayageTriggerQueue';
export const LISTING_WORKFLOW = 'drayageTriggerListing';
export const DELIVER_SIGNAL = 'deliver';
export const SYNCED_SIGNAL = 'synced';
export const BACKLOG_QUERY = 'backlogBytes';
export const PIPELINES_QUERY = 'pipelines';

/** A batch of very long keys closes at this size, short of its count. */
export const MAX_BATCH_BYTES = 300_000;
export const ID_LENGTH = 11;

/** One version of one object. */
export interface Arrival {
  /** `ID_LENGTH` characters that are equal for two events only if one repeats the other. */
  id: string;
  bucket: string;
  key: string;
  /** What the key is instead, if its event turns out not to have been URL-encoded. */
  literalKey?: string | undefined;
  size?: number | undefined;
  etag?: string | undefined;
  versionId?: string | undefined;
  time?: string | undefined;
}

export interface PipelineRef {
  name: string;
  environment?: string | undefined;
}

export interface Batching {
  size: number;
  windowMs: number;
  dedupeMs: number;
  connection?: string | undefined;
}

/** Each carries the trigger's settings, so that a batching workflow needs no other set-up. */
export interface Delivery {
  batching: Batching;
  objects: Arrival[];
}

export function batchingOf({ batchSize, batchWindow, dedupeWindow = '24h', connection }: Trigger): Batching {
  const size = batchSize ?? (batchWindow ? 1000 : 1);
  return { size, windowMs: toMs(batchWindow ?? '1m'), dedupeMs: toMs(dedupeWindow), connection };
}

export function isListing({ queue, lambda }: Trigger): boolean {
  return !queue && !lambda;
}

/** From a name, a URL or an ARN. */
export function queueNameOf(queue: string): string {
  return queue.replace(/^.*[/:]/, '');
}

/** At least the length of its JSON in UTF-8. */
export function bytesOf(arrival: Arrival): number {
  const json = JSON.stringify(arrival);
  return json.length + 2 * json.replace(/[ -~]+/g, '').length;
}

/** Cuts off the longest start of `objects` that keeps to both limits. It takes one object at least. */
export function takeFirst<Item extends Arrival>(objects: Item[], count: number, bytes: number): Item[] {
  let taken = 0;
  for (const object of objects) {
    if (taken >= count || ((bytes -= bytesOf(object)) < 0 && taken > 0)) break;
    taken++;
  }
  return objects.splice(0, taken);
}
