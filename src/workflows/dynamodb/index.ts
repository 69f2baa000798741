export { bulkPutIntoTable } from './bulk-put-into-table.js';
export { exportTable } from './export-table.js';
export { importToExistingTable } from './import-to-existing-table.js';
export { importToNewTable } from './import-to-new-table.js';
export { loadIntoTable } from './load-into-table.js';
export { createTable, deleteTable } from './tables.js';
