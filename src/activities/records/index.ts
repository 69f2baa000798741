export { planRecords } from './source-files.js';
