import { createReadStream } from 'node:fs';
import { DrayageError } from '../../operations/errors.js';
import { parseLocation } from '../../operations/location.js';
import { badRowsMessage } from '../../operations/bad-rows.js';
import type { BadRows } from '../../records/index.js';
import { openStore } from '../../storage/open-store.js';
import type { ActivityContext } from '../runtime/context.js';

/** Where a run sets bad rows aside, and how many it may. */
export interface RejectsPolicy {
  folder: string;
  maxBadRows: number;
  connection?: string | undefined;
}

/** Fails if one shard alone has too many bad rows, and otherwise writes them to that shard's rejects file. */
export async function keepRejects(
  { count, first, path }: BadRows,
  { folder, maxBadRows, connection }: RejectsPolicy,
  shardIndex: number,
  context: ActivityContext,
): Promise<void> {
  if (count > maxBadRows)
    throw new DrayageError('BadRows', badRowsMessage(count, first, maxBadRows), { badRows: first });
  if (count === 0) return;
  const file = parseLocation(`${folder}rejects-${String(shardIndex).padStart(3, '0')}.jsonl`);
  const store = await openStore(file, { connection }, context);
  await store.write(file, createReadStream(path), { contentType: 'application/jsonl' });
}
