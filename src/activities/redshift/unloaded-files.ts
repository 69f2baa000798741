import { DrayageError, ignoringFailure } from '../../operations/errors.js';
import { formatLocation, OWN_FOLDER, parseLocation } from '../../operations/location.js';
import { listSource } from '../../storage/listing.js';
import { openStore } from '../../storage/open-store.js';
import type { ActivityContext } from '../runtime/context.js';
import { type Folder, readJson, writeJson } from '../warehouse/objects.js';

const SHOWN_FILES = 500;

interface Manifest {
  entries: { url: string; meta?: { content_length?: number } }[];
}

export interface UnloadedFiles {
  manifest: string;
  files: { url: string; bytes: number }[];
  objectCount: number;
  bytes: number;
}

export async function checkUnloadFolder(
  { folder, connection, replace }: Folder & { replace: boolean },
  context: ActivityContext,
): Promise<void> {
  for await (const [object] of listSource({ source: folder, connection, take: 'data' }, context)) {
    if (replace) return;
    if (!object) continue;
    const advice = 'Choose an empty folder, or set `replace` to replace an earlier unload.';
    throw new DrayageError('DestinationNotEmpty', `${folder} holds ${formatLocation(object)} already. ${advice}`);
  }
}

/**
 * Removes the files of the folder's last unload, if asked to, and moves the new manifest to where readers of the
 * folder do not take it for data. `prefix` is what UNLOAD wrote to.
 */
export async function publishUnload(
  input: Folder & { prefix: string; replace: boolean },
  context: ActivityContext,
): Promise<UnloadedFiles> {
  const { folder, prefix, replace } = input;
  const [written, kept] = [`${prefix}manifest`, `${folder}${OWN_FOLDER}manifest.json`];
  const read = (url: string): Promise<Manifest | undefined> =>
    readJson<Manifest>(url, input, context).catch(ignoringFailure('ObjectNotFound'));
  const [fresh, earlier] = await Promise.all([read(written), read(kept)]);
  const isOurs = ({ url }: { url: string }): boolean => url.startsWith(prefix);
  // After a retry the move may be done already. An unload of no rows may write nothing.
  const manifest = fresh ?? (earlier?.entries.some(isOurs) ? earlier : { entries: [] });

  const store = await openStore(parseLocation(folder), input, context);
  const stale = (replace ? (earlier?.entries ?? []) : []).filter(
    (entry) => entry.url.startsWith(folder) && !isOurs(entry),
  );
  await store.delete(stale.map(({ url }) => parseLocation(url)));
  await writeJson(kept, manifest, input, context);
  await store.delete([parseLocation(written)]);

  const files = manifest.entries.map(({ url, meta }) => ({ url, bytes: meta?.content_length ?? 0 }));
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  return { manifest: kept, files: files.slice(0, SHOWN_FILES), objectCount: files.length, bytes };
}
