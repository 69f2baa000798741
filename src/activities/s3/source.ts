import { DrayageError } from '../../operations/errors.js';
import { parseLocation } from '../../operations/location.js';
import type { SourceFile } from '../../records/index.js';
import { openStore } from '../../storage/open-store.js';
import type { StoreAccess } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';

export function sourceNotFound(url: string, versionId?: string): DrayageError {
  return new DrayageError(
    'SourceNotFound',
    `There is no object ${url}${versionId ? ` with the version ${versionId}` : ''}.`,
  );
}

/** One object, pinned to the content that it has now. */
export async function findSource(
  url: string,
  access: StoreAccess,
  context: ActivityContext,
): Promise<SourceFile & { contentType?: string | undefined }> {
  const location = parseLocation(url);
  const store = await openStore(location, access, context);
  const found = await store.head(location);
  if (!found) throw sourceNotFound(url);
  const { etag, size, contentType } = found;
  return { url, etag, size, contentType, open: (range) => store.read(location, { etag, range }) };
}
