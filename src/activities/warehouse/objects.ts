import { buffer } from 'node:stream/consumers';
import { DrayageError } from '../../operations/errors.js';
import { parseLocation } from '../../operations/location.js';
import { parseYaml } from '../../operations/yaml.js';
import { openStore, type StoreContext } from '../../storage/open-store.js';
import { readUpTo } from '../../storage/read-up-to.js';
import type { StoreAccess } from '../../storage/store.js';

const MAX_SETTINGS_BYTES = 2 ** 20;

export interface Folder {
  folder: string;
  connection?: string | undefined;
}

export async function writeJson(
  url: string,
  value: unknown,
  access: StoreAccess,
  context: StoreContext,
): Promise<void> {
  const location = parseLocation(url);
  const store = await openStore(location, access, context);
  await store.write(location, Buffer.from(JSON.stringify(value)), { contentType: 'application/json' });
}

/** For objects that Drayage or a warehouse wrote. */
export async function readJson<Value>(url: string, access: StoreAccess, context: StoreContext): Promise<Value> {
  const location = parseLocation(url);
  const store = await openStore(location, access, context);
  return JSON.parse(String(await buffer(await store.read(location)))) as Value;
}

/** For small JSON or YAML objects that people wrote, such as a schema. */
export async function readSettings(url: string, access: StoreAccess, context: StoreContext): Promise<unknown> {
  const location = parseLocation(url);
  const store = await openStore(location, access, context);
  const bytes = await readUpTo(await store.read(location), MAX_SETTINGS_BYTES);
  if (!bytes) throw new DrayageError('LimitExceeded', `${url} is larger than 1 MB. Is it the data itself?`);
  return parseYaml(String(bytes), url);
}
