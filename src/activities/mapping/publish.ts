import { DrayageError } from '../../operations/errors.js';
import { parseLocation } from '../../operations/location.js';
import { mapSettling } from '../../storage/map-settling.js';
import { openStore } from '../../storage/open-store.js';
import type { StoredObject } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';

const COPIES_AT_ONCE = 16;

interface Publication {
  folder: string;
  destination: string;
  namePrefix: string;
  /** How many files the shards said that they staged. */
  files: number;
  connection?: string | undefined;
}

/** Copies the staged output into place, then removes what an earlier run on this source left beside it. */
export async function publishMapped(input: Publication, context: ActivityContext): Promise<{ filesRemoved: number }> {
  const [folder, destination] = [parseLocation(input.folder), parseLocation(input.destination)];
  const store = await openStore(destination, input, context);
  const staged = new Map<string, StoredObject>();
  for await (const page of store.list(folder)) {
    for (const object of page) staged.set(object.key.slice(folder.key.length), object);
  }
  if (staged.size !== input.files) {
    const found = `${input.folder} holds ${staged.size} files, and the run staged ${input.files}`;
    throw new DrayageError('StagingChanged', `${found}. The destination is unchanged; run again.`);
  }
  await mapSettling(staged, COPIES_AT_ONCE, ([name, object]) =>
    store.copy(object, { ...destination, key: destination.key + name }),
  );

  // Only partition folders are looked into: any other folder is another destination.
  const own = new RegExp(`^([^/]+=[^/]*/)*${input.namePrefix}\\d+-[\\d-]+\\.[a-z.]+$`);
  let filesRemoved = 0;
  for await (const page of store.list(destination)) {
    const stale = page.filter(({ key }) => {
      const name = key.slice(destination.key.length);
      return own.test(name) && !staged.has(name);
    });
    await store.delete(stale);
    filesRemoved += stale.length;
  }
  return { filesRemoved };
}
