export { describeBulkPut, startBulkPut, stopBulkPut } from './bulk-put.js';
export { copySegment } from './copy-table.js';
export { describeExport, startExport } from './export-point-in-time.js';
export { checkExportFolder, completeExport, exportSegment } from './export-scan.js';
export { inspectHeads, planImportSource, stageCopies } from './import-source.js';
export { cleanUpImport, describeImport, startImport } from './imports.js';
export { checkItems, loadItems, previewSource, stageItems } from './source-items.js';
export { dropTable, ensureTable } from './tables.js';
export { inspectTable } from './target.js';
