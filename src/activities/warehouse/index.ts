export { mergeWarehouseProfiles, profileWarehouseFields } from './profiles.js';
export { checkWarehouseSource, stageWarehouseRows } from './staging.js';
