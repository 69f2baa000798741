import { exportTable } from './dynamodb-export.js';
import { bulkPutIntoTable, importToExistingTable, importToNewTable, loadIntoTable } from './dynamodb-load.js';
import { createTable, deleteTable } from './dynamodb-table.js';

export const dynamodbOperations = {
  importToNewTable,
  importToExistingTable,
  loadIntoTable,
  bulkPutIntoTable,
  exportTable,
  createTable,
  deleteTable,
};
