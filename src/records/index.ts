import { clearPreparedItems } from './items/cache.js';

export { type Database, withDatabase } from './database.js';
export { formatOfName, isExportMetadata } from './formats.js';
export { inspectFile } from './inspect.js';
export { withPreparedItems } from './items/cache.js';
export { itemBytes } from './items/wire-items.js';
export { previewItems } from './items/preview.js';
export { createItemWriter, type ItemWriter, type ItemWriterOptions } from './items/writer.js';
export type { Copied, CopyOptions } from './rows/copy.js';
export { type ConvertedPart, convertRows, surveyRows } from './rows/convert.js';
export { readRows, type Stretch } from './rows/stretch.js';
export { sweepScratch, withScratchFolder } from './scratch.js';
export { identifier, literal } from './sql/text.js';
export type * from './types.js';

/** Drops every prepared batch. A worker calls it when its activities have ended. */
export async function closeRecords(): Promise<void> {
  await clearPreparedItems();
}
