export { createTable, deleteTable } from './tables.js';
