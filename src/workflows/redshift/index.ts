export { runRedshiftSql } from './run-sql.js';
