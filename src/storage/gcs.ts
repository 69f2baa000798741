import { DrayageError } from '../operations/errors.js';
import type { StoreContext } from './open-store.js';
import type { ObjectStore, StoreAccess } from './store.js';

export function openGcsStore(_access: StoreAccess, _context: StoreContext): Promise<ObjectStore> {
  throw new DrayageError('InvalidInput', 'gs:// locations are not supported.');
}
