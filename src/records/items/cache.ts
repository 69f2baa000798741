import { createHash } from 'node:crypto';
import { type ReaderOptions, readerOptionsOf } from '../../operations/records.js';
import { createScratchFolder, explainFullDisk, removeScratch } from '../scratch.js';
import type { PreparedItems, SourceFile, TableKeys } from '../types.js';
import { prepareItems } from './prepare.js';

// Long enough to outlast the gap between a load's slices.
const IDLE_MS = 120_000;
/** Idle entries are kept by either allowance, so that neither one huge file nor many small batches are read twice. */
const IDLE_ENTRIES = 8;
const IDLE_BYTES = 2 ** 30;

interface Entry {
  folder: Promise<string>;
  items: Promise<PreparedItems>;
  /** What the items take on disk, once they are ready. */
  bytes?: number;
  users: number;
  stop: AbortController;
  idleTimer?: NodeJS.Timeout;
}

/** In the order of their last use. */
const entries = new Map<string, Entry>();

async function evict(id: string, entry: Entry): Promise<void> {
  if (entries.get(id) === entry) entries.delete(id);
  clearTimeout(entry.idleTimer);
  entry.stop.abort();
  await entry.items.catch(() => undefined);
  // What cannot be removed now goes when the process ends, or at the next sweep.
  await entry.folder.then(removeScratch).catch(() => undefined);
}

async function release(id: string, entry: Entry): Promise<void> {
  if (--entry.users > 0) return;
  if (entry.bytes === undefined || entries.get(id) !== entry) return evict(id, entry);
  entries.delete(id);
  entries.set(id, entry);
  entry.idleTimer = setTimeout(() => void evict(id, entry), IDLE_MS).unref();
  const idle = [...entries].filter(([, { users }]) => users === 0);
  let kept = 0;
  const surplus = idle
    .toReversed()
    .filter(([, { bytes = 0 }], age) => (kept += bytes) > IDLE_BYTES && age >= IDLE_ENTRIES);
  await Promise.all(surplus.map((pair) => evict(...pair)));
}

function start(files: SourceFile[], options: ReaderOptions, keys: TableKeys): Entry {
  const stop = new AbortController();
  const folder = createScratchFolder();
  const prepare = async (): Promise<PreparedItems> => {
    try {
      const items = await prepareItems(await folder, files, options, keys, { signal: stop.signal });
      entry.bytes = items.bytes;
      return items;
    } catch (error) {
      throw explainFullDisk(error);
    }
  };
  const entry: Entry = { folder, items: prepare(), users: 0, stop };
  return entry;
}

function unlessAborted<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}

/**
 * Runs `use` with the files' checked items. They are prepared once for all callers with equal arguments and kept for a
 * while; the work stops when the last caller's signal aborts. Bad rows are counted, never thrown.
 */
export async function withPreparedItems<T>(
  files: SourceFile[],
  options: ReaderOptions,
  keys: TableKeys,
  signal: AbortSignal | undefined,
  use: (prepared: PreparedItems) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const settings = Object.entries(readerOptionsOf(options)).toSorted(([a], [b]) => (a < b ? -1 : 1));
  const identity = [files.map(({ url, etag, size }) => [url, etag, size]), settings, keys];
  const id = createHash('sha256').update(JSON.stringify(identity)).digest('hex');
  const entry = entries.get(id) ?? start(files, options, keys);
  entries.set(id, entry);
  clearTimeout(entry.idleTimer);
  entry.users++;
  try {
    return await use(await unlessAborted(entry.items, signal));
  } finally {
    await release(id, entry);
  }
}

export async function clearPreparedItems(): Promise<void> {
  await Promise.all([...entries].map((pair) => evict(...pair)));
}
