import type { ReaderOptions } from '../../operations/records.js';
import { inspectFile } from '../inspect.js';
import { withScratchFolder } from '../scratch.js';
import type { Preview, SourceFile, TableKeys } from '../types.js';
import { prepareItems } from './prepare.js';

const SHOWN_ITEMS = 5;
// A preview is a workflow's result, which must stay small.
const SHOWN_BYTES = 100_000;

/** The first rows as they would be stored, and estimates for the whole file from its head. */
export async function previewItems(
  file: SourceFile,
  options: ReaderOptions,
  keys: TableKeys,
  signal?: AbortSignal,
): Promise<Preview> {
  const { layout } = await inspectFile(file, options, keys, signal);
  return withScratchFolder(async (folder) => {
    const sample = await prepareItems(folder, [file], options, keys, { signal, sample: true });
    const first = await sample.read({ part: 0, parts: 1, offset: 0, limit: SHOWN_ITEMS });
    let length = 0;
    return {
      layout,
      items: first.filter(({ json }) => (length += json.length) < SHOWN_BYTES).map(({ json }) => JSON.parse(json)),
      badRows: sample.badRows.first,
      estimatedRows: Math.round(sample.counts.rows / sample.shareRead),
      estimatedWriteUnits: Math.round(sample.counts.writeUnits / sample.shareRead),
    };
  });
}
