// The files that tell COPY what to read. A bare path would be a prefix, and take `a.csv.bak` along with `a.csv`.
import { z } from 'zod';
import type { SourceSpec } from '../../operations/fields.js';
import { formatLocation } from '../../operations/location.js';
import { jsonPathList } from '../../operations/redshift-load.js';
import { validate } from '../../operations/validate.js';
import type { KeyRange } from '../../storage/source-plan.js';
import type { StoreAccess } from '../../storage/store.js';
import { shardObjects } from '../records/source-files.js';
import type { ActivityContext } from '../runtime/context.js';
import { type Folder, readSettings, writeJson } from '../warehouse/objects.js';
import type { PartSeries } from '../warehouse/staging.js';

type CopyFiles = { parts: PartSeries[] } | { source: SourceSpec; shards: KeyRange[]; except?: string | undefined };

async function entriesOf(files: CopyFiles, context: ActivityContext): Promise<{ url: string }[]> {
  if ('parts' in files) {
    return files.parts.flatMap(({ prefix, count }) => Array.from({ length: count }, (_, n) => ({ url: prefix + n })));
  }
  const pages = [];
  for (const shard of files.shards) {
    const objects = await shardObjects(files.source, shard, context);
    pages.push(objects.map((object) => ({ url: formatLocation(object), meta: { content_length: object.size } })));
  }
  return pages.flat().filter(({ url }) => url !== files.except);
}

/** Gives the manifest's URL, or nothing if there is no file to load. */
export async function writeCopyManifest(
  { files, staging }: { files: CopyFiles; staging: Folder },
  context: ActivityContext,
): Promise<{ manifest?: string }> {
  const entries = (await entriesOf(files, context)).map((entry) => ({ ...entry, mandatory: true }));
  if (entries.length === 0) return {};
  const manifest = `${staging.folder}manifest.json`;
  await writeJson(manifest, { entries }, staging, context);
  return { manifest };
}

/** Redshift takes a misspelt `jsonpaths` key for no paths at all, and then loads NULLs. */
export async function readJsonPaths(
  { url, access }: { url: string; access: StoreAccess },
  context: ActivityContext,
): Promise<string[]> {
  return validate(z.strictObject({ jsonpaths: jsonPathList }), await readSettings(url, access, context), url).jsonpaths;
}

export async function writeJsonPaths(
  { jsonpaths, staging }: { jsonpaths: string[]; staging: Folder },
  context: ActivityContext,
): Promise<string> {
  const url = `${staging.folder}jsonpaths.json`;
  await writeJson(url, { jsonpaths }, staging, context);
  return url;
}
