import { text } from 'node:stream/consumers';
import { findRoute, type Route } from '../../client/trigger-routes.js';
import { toMs } from '../../operations/duration.js';
import { ignoringFailure } from '../../operations/errors.js';
import { formatLocation, OWN_FOLDER, ownFolderBeside, parseLocation } from '../../operations/location.js';
import { digestOf } from '../../pipelines/packing.js';
import { type Arrival, isListing, type PipelineRef } from '../../pipelines/triggers/protocol.js';
import { arrivalId } from '../../pipelines/triggers/s3-events.js';
import { openStore } from '../../storage/open-store.js';
import type { ObjectStore, StoredObject } from '../../storage/store.js';
import { ownDeployment } from '../pipelines/values.js';
import type { ActivityContext } from '../runtime/context.js';
import { Feeder, triggerConnection } from './feeder.js';

// Well within what the batching workflow remembers, so that a crash repeats nothing that it has forgotten.
const OBJECTS_BETWEEN_SAVES = 20_000;

/** The object that lists the ids seen so far. A time alone would not do: a multipart upload is dated by its start. */
interface Ledger {
  url: string;
  connection?: string | undefined;
}

export interface ListingState extends PipelineRef {
  /** Without a ledger, the objects dated before this are not new. */
  since: number;
  ledger?: Ledger | undefined;
  /** A digest of the filter that the ledger is for. */
  filter?: string | undefined;
}

function toArrival({ bucket, key, size, etag, modified }: StoredObject): Arrival {
  const time = modified.toISOString();
  return { id: arrivalId(bucket, key, etag, time), bucket, key, size, etag: etag.replaceAll('"', ''), time };
}

function storeOf({ url, connection }: Ledger, context: ActivityContext): Promise<ObjectStore> {
  return openStore(parseLocation(url), { connection }, context);
}

async function removeLedger(ledger: Ledger | undefined, context: ActivityContext): Promise<void> {
  if (!ledger) return;
  await storeOf(ledger, context)
    .then((store) => store.delete([parseLocation(ledger.url)]))
    .catch(ignoringFailure('BucketNotFound', 'ConnectionNotFound', 'AccessDenied'));
}

async function deliverNew(
  state: ListingState,
  route: Route,
  ledger: Ledger,
  since: number,
  context: ActivityContext,
): Promise<void> {
  const [folder, location] = [parseLocation(route.trigger.folder), parseLocation(ledger.url)];
  const [bucket, ledgers] = await Promise.all([openStore(folder, ledger, context), storeOf(ledger, context)]);
  const saved = await ledgers.read(location).then(text, ignoringFailure('ObjectNotFound'));
  const [header = '', ...ids] = saved?.split('\n') ?? [];
  // The header of a first listing that was cut short keeps its time.
  const oldBefore = saved === undefined ? since : Number(header);
  const [known, present] = [new Set(ids), [] as string[]];
  const save = (before: number, seen: Iterable<string>): Promise<void> =>
    ledgers.write(location, Buffer.from([before, ...seen].join('\n')));

  const feeder = new Feeder(ownDeployment(state.environment), context.signal);
  let unsaved = 0;
  for await (const page of bucket.list(folder)) {
    const fresh: Arrival[] = [];
    for (const object of page.filter(route.takes)) {
      const arrival = toArrival(object);
      present.push(arrival.id);
      if (!known.has(arrival.id) && object.modified.getTime() >= oldBefore) fresh.push(arrival);
    }
    await feeder.deliver(route, fresh);
    for (const { id } of fresh) known.add(id);
    if ((unsaved += fresh.length) >= OBJECTS_BETWEEN_SAVES) {
      await save(oldBefore, known);
      unsaved = 0;
    }
  }
  if (header !== '0' || known.size !== ids.length || present.length !== ids.length) await save(0, present);
}

/** Delivers the objects that are new or overwritten since the last listing. `restMs` is null once it is not wanted. */
export async function listTriggerFolder(
  state: ListingState,
  context: ActivityContext,
): Promise<{ state: ListingState; restMs: number | null }> {
  const startedAt = Date.now();
  const route = await findRoute(ownDeployment(state.environment), state.name);
  if (!route || !isListing(route.trigger)) {
    await removeLedger(state.ledger, context);
    return { state, restMs: null };
  }
  const { trigger, workflowId } = route;
  const everyMs = toMs(trigger.listEvery ?? '1m');
  if (route.paused) return { state, restMs: everyMs };

  const filter = digestOf([trigger.folder, trigger.suffix, trigger.match]);
  const root = parseLocation(trigger.staging ?? context.config.staging ?? ownFolderBeside(trigger.folder));
  const name = digestOf([ownDeployment().temporal.options.namespace, workflowId, filter]);
  const url = formatLocation({
    ...root,
    key: `${root.key}${root.key.endsWith(OWN_FOLDER) ? '' : OWN_FOLDER}triggers/${name}`,
  });
  const ledger = { url, connection: triggerConnection(trigger, state.environment, context) };
  await deliverNew(state, route, ledger, trigger.includeExisting && filter !== state.filter ? 0 : state.since, context);
  if (state.ledger?.url !== url) await removeLedger(state.ledger, context);
  const since = Math.max(state.since, Math.floor(startedAt / 1000) * 1000);
  return { state: { ...state, since, ledger, filter }, restMs: Math.max(1, startedAt + everyMs - Date.now()) };
}
