import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, statfs } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DrayageError } from '../operations/errors.js';
import { messageOf } from './problems.js';

const PREFIX = `drayage-scratch-${hostname()}-`;
// The random part tells this process from an earlier one with the same id, as in a restarted container.
const OWN_NAME = `${PREFIX}${process.pid}-${randomUUID()}`;
const RESERVE_BYTES = 256 * 2 ** 20;

function root(): string {
  return resolve(process.env.DRAYAGE_SCRATCH_DIR || tmpdir());
}

function removeOwnScratch(): void {
  rmSync(join(root(), OWN_NAME), { recursive: true, force: true });
}

export async function createScratchFolder(): Promise<string> {
  if (!process.listeners('exit').includes(removeOwnScratch)) process.once('exit', removeOwnScratch);
  const own = join(root(), OWN_NAME);
  await mkdir(own, { recursive: true, mode: 0o700 });
  return mkdtemp(join(own, 'work-'));
}

export async function removeScratch(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true, maxRetries: 2 });
}

function scratchFull(detail: string): DrayageError {
  return new DrayageError(
    'ScratchDiskFull',
    `The worker's scratch disk, ${root()}, is too small: ${detail}. Point DRAYAGE_SCRATCH_DIR at a larger one, or split the file.`,
  );
}

/** Turns a full disk, as Node or DuckDB reports it, into a clear refusal. */
export function explainFullDisk(error: unknown): unknown {
  const full = /No space left on device|max_temp_directory_size/i.test(messageOf(error));
  return full && !(error instanceof DrayageError) ? scratchFull('it filled up') : error;
}

/** Runs `use` with a private folder, which is removed however it ends. */
export async function withScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await createScratchFolder();
  try {
    return await use(folder);
  } catch (error) {
    throw explainFullDisk(error);
  } finally {
    await removeScratch(folder);
  }
}

export async function requireScratchSpace(folder: string, bytes: number): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  const megabytes = (count: number): string => `${Math.ceil(count / 2 ** 20)} MB`;
  if (bavail * bsize < bytes + RESERVE_BYTES) {
    throw scratchFull(`the work needs ${megabytes(bytes + RESERVE_BYTES)} and ${megabytes(bavail * bsize)} is free`);
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !(error instanceof Error && 'code' in error && error.code === 'ESRCH');
  }
}

/** Removes what crashed workers on this host have left. */
export async function sweepScratch(): Promise<void> {
  await mkdir(root(), { recursive: true });
  for (const name of await readdir(root())) {
    const pid = name.startsWith(PREFIX) && Number(/^(\d+)-[0-9a-f-]{36}$/.exec(name.slice(PREFIX.length))?.[1]);
    if (!pid || name === OWN_NAME || (pid !== process.pid && isRunning(pid))) continue;
    // Another user's leftovers cannot be removed, and must not stop this worker.
    await removeScratch(join(root(), name)).catch(() => undefined);
  }
}
