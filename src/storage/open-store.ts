import type { Connections } from '../connections/connections.js';
import type { Location } from '../operations/location.js';
import { openGcsStore } from './gcs.js';
import { openS3Store } from './s3.js';
import type { ObjectStore, StoreAccess } from './store.js';

export interface StoreContext {
  connections: Connections;
  signal: AbortSignal;
}

export function openStore({ scheme }: Location, access: StoreAccess, context: StoreContext): Promise<ObjectStore> {
  return scheme === 's3' ? openS3Store(access, context) : openGcsStore(access, context);
}
