import { createTable, deleteTable } from './dynamodb-table.js';

export const dynamodbOperations = { createTable, deleteTable };
