import { createReadStream } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type BadRows, withScratchFolder } from '../../records/index.js';
import type { ActivityContext } from '../runtime/context.js';
import { keepRejects, type RejectsPolicy } from './rejects.js';

const SHOWN = 10;

/** Gathers the bad rows of each stretch that `read` goes through into one rejects file, and counts them. */
export function collectRejects(
  policy: RejectsPolicy,
  shardIndex: number,
  context: ActivityContext,
  read: (add: (found: BadRows) => Promise<void>) => Promise<unknown>,
): Promise<number> {
  return withScratchFolder(async (folder) => {
    const all: BadRows = { count: 0, first: [], path: join(folder, 'rejects') };
    await read(async ({ count, first, path }) => {
      all.count += count;
      all.first = [...all.first, ...first].slice(0, SHOWN);
      // Past the limit this fails, as there is no use in reading on.
      if (all.count > policy.maxBadRows) await keepRejects(all, policy, shardIndex, context);
      if (count > 0) await writeFile(all.path, createReadStream(path), { flag: 'a' });
      await rm(path, { force: true });
    });
    await keepRejects(all, policy, shardIndex, context);
    return all.count;
  });
}
