export { convertShard, surveyShard } from './convert.js';
export { planMapping } from './plan.js';
export { publishMapped } from './publish.js';
