import { setTimeout as sleep } from 'node:timers/promises';
import { log, metricMeter } from '@temporalio/activity';
import { errorCode, hasStaleCredentials } from '../../connections/aws-errors.js';
import type { WireItem } from '../../records/index.js';
import type { ActivityContext } from '../runtime/context.js';
import { explainingDynamoDb, isThrottling, type TableRef } from './client.js';
import { openWire, type Wire } from './wire.js';

const BATCH_ITEMS = 25;
const BATCH_TEXT = 512 * 1024;
const FIRST_WINDOW = 4;
const WIDEST_WINDOW = 24;
const LONGEST_BACKOFF_MS = 2000;
// Past this, throttling is no longer a matter of pace, and the attempt fails where people can see it.
const STALL_MS = 20_000;

export interface WriteTarget extends TableRef {
  /** Each local index spends the table's own capacity again. */
  localIndexes: number;
}

export interface Written<Item> {
  /** How many items, from the first on, are certainly in the table. `last` is the last of them. */
  count: number;
  last?: Item | undefined;
  finished: boolean;
  restMs: number;
}

interface Batch<Item> {
  texts: string[];
  units: number;
  last: Item;
  written?: boolean;
}

function* batchesOf<Item extends WireItem>(items: Item[], unitsPerKb: number, maxUnits: number): Iterable<Batch<Item>> {
  let [texts, units, length]: [string[], number, number] = [[], 0, 0];
  for (const [index, item] of items.entries()) {
    texts.push(item.json);
    units += Math.ceil(item.bytes / 1024) * unitsPerKb;
    length += item.json.length;
    if (texts.length === BATCH_ITEMS || units >= maxUnits || length >= BATCH_TEXT || index === items.length - 1) {
      yield { texts, units, last: item };
      [texts, units, length] = [[], 0, 0];
    }
  }
}

/** Sends batches side by side. The window widens while the table keeps up, and halves when it throttles. */
class Sender {
  readonly errors: unknown[] = [];
  private window = FIRST_WINDOW;
  private inFlight = 0;
  private throttled = false;
  private acceptedAt = Date.now();
  private onSettled: (() => void) | undefined;

  constructor(
    private readonly wire: Wire,
    private readonly signal: AbortSignal,
  ) {}

  get stopped(): boolean {
    return this.signal.aborted || this.errors.length > 0;
  }

  /** Waits until fewer than `limit` batches are in flight. */
  async room(limit?: number): Promise<void> {
    while (this.inFlight >= (limit ?? this.window)) await new Promise<void>((wake) => (this.onSettled = wake));
  }

  send(batch: Batch<unknown>): void {
    this.inFlight++;
    void this.putAll(batch)
      .catch((error: unknown) => this.errors.push(error))
      .finally(() => {
        this.inFlight--;
        this.onSettled?.();
      });
  }

  private async putAll(batch: Batch<unknown>): Promise<void> {
    for (let left = batch.texts, round = 0; ; round++) {
      const sent = left;
      left = await this.wire.put(sent).catch((error: unknown) => (isThrottling(error) ? sent : Promise.reject(error)));
      if (left.length < sent.length) this.acceptedAt = Date.now();
      if (left.length === 0) break;
      metricMeter.createCounter('drayage_throttles').add(1);
      [this.window, this.throttled] = [Math.max(1, this.window / 2), true];
      if (Date.now() - this.acceptedAt > STALL_MS) {
        throw Object.assign(new Error(`it has throttled every write for ${STALL_MS / 1000} s.`), { name: 'Throttled' });
      }
      await sleep(Math.min(LONGEST_BACKOFF_MS, 50 * 2 ** round) * (0.5 + Math.random() / 2));
      if (this.stopped) return;
    }
    batch.written = true;
    this.window = Math.min(WIDEST_WINDOW, this.window + (this.throttled ? 1 / this.window : 1));
  }
}

/**
 * Writes items for one slice, at most `rate` units a second. No key may come twice in one page.
 * If it is cancelled or fails after some headway, it returns that, so that the workflow counts it.
 */
export async function writeItems<Item extends WireItem>(
  target: WriteTarget,
  pages: AsyncIterable<Item[]>,
  { sliceMs, rate = Infinity }: { sliceMs: number; rate?: number | undefined },
  context: ActivityContext,
): Promise<Written<Item>> {
  const sender = new Sender(await openWire(target, context), context.signal);
  const unsettled: Batch<Item>[] = [];
  const written: Written<Item> = { count: 0, finished: false, restMs: 0 };
  const settle = (): void => {
    for (let batch = unsettled[0]; batch?.written; unsettled.shift(), batch = unsettled[0]) {
      [written.count, written.last] = [written.count + batch.texts.length, batch.last];
    }
  };
  let dueAt = 0;
  let deadline: number | undefined;

  const sendAll = async (): Promise<boolean> => {
    for await (const page of pages) {
      // The clock starts with the first page, as rebuilding a cache can take longer than a slice.
      deadline ??= Date.now() + sliceMs;
      for (const batch of batchesOf(page, 1 + target.localIndexes, rate / 5)) {
        await sender.room();
        const now = Date.now();
        if (sender.stopped || Math.max(now, dueAt) > deadline) return false;
        if (dueAt > now) await sleep(dueAt - now, undefined, { signal: context.signal });
        // Timers run late, and a little catching up keeps the rate near its cap.
        dueAt = Math.max(dueAt, dueAt === 0 ? now : now - 100) + (batch.units / rate) * 1000;
        unsettled.push(batch);
        sender.send(batch);
        settle();
      }
    }
    return true;
  };
  const sentAll = await sendAll().catch((error: unknown) => void sender.errors.push(error));
  await sender.room(1);
  settle();

  const [error] = sender.errors;
  if (error !== undefined && !context.signal.aborted) {
    if (written.count === 0) explainingDynamoDb(`write to table ${target.table}`)(error);
    if (hasStaleCredentials(error)) context.connections.refresh();
    log.warn(`A slice ended early on ${errorCode(error)}; the next one resumes from its last write.`);
  }
  const restMs = Math.max(0, Math.round(dueAt - Date.now()));
  return { ...written, finished: sentAll === true && unsettled.length === 0, restMs };
}
