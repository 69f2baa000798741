export { dropTable, ensureTable } from './tables.js';
