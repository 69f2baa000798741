import type { ReaderOptions } from '../../operations/records.js';
import { csvSource } from '../csv/source.js';
import { type Database, STRETCH_MEMORY, withDatabase, withStretchDatabase } from '../database.js';
import { plainField } from '../fields.js';
import { formatOf } from '../formats.js';
import { AS_LINES, literal } from '../sql/text.js';
import { BadRowFile, rejectsQuery } from '../staging/bad-rows.js';
import { withRelay } from '../staging/relay.js';
import { Stage, type Staged } from '../staging/stage.js';
import type { PreparedItems, SourceFile, TableKeys } from '../types.js';
import { cellSource } from './document-cells.js';
import { ItemFile } from './item-file.js';
import { itemQuery } from './item-sql.js';
import { type ItemPlan, planItems } from './plan.js';
import { sortItems } from './sort.js';
import { stageItems } from './stage-items.js';

const STRETCH_BYTES = 16 * 2 ** 20;

function itemQueries(staged: Staged, plan: ItemPlan, options: ReaderOptions, inSourceOrder: boolean): string[] {
  const named = [...plan.scalars, ...plan.structures];
  const csv = [...staged.csv.values()]
    .filter(({ file }) => file.rows > 0)
    .map(({ layout, file }) => {
      const others = plan.keepsOthers
        ? layout.names.filter((name) => name && !named.some((field) => field.name === name))
        : [];
      return itemQuery(csvSource(layout, file, options), [...named, ...others.map(plainField)], { inSourceOrder });
    });
  const documents = staged.documents?.rows
    ? [itemQuery(cellSource(staged.documents, plan, options), plan.scalars, { inSourceOrder, hasOthers: true })]
    : [];
  return [...csv, ...documents, ...rejectsQuery(staged).map((query) => `SELECT line FROM (${query})`)];
}

/**
 * Checks every row of the files, and leaves the items in `folder` in the order of their keys' hashes. A sample is the
 * head of one file, in the file's own order.
 */
export async function prepareItems(
  folder: string,
  files: SourceFile[],
  options: ReaderOptions,
  keys: TableKeys,
  { signal, sample = false }: { signal?: AbortSignal; sample?: boolean },
): Promise<PreparedItems & { shareRead: number }> {
  const plan = planItems(options, keys);
  const stage = new Stage(folder, options, signal);
  // Items take more room than their rows did.
  if (!sample) await stage.requireSpace(files, 2);
  let shareRead = 1;

  const read = (database: Database, forParquet: Database): Promise<string[][]> =>
    withRelay<string[]>(async (relay) => {
      const writeLines = async (): Promise<string[]> => {
        const [staged, path] = [stage.take(), stage.newPath()];
        const rows = itemQueries(staged, plan, options, sample).join(' UNION ALL ');
        if (rows) await database.run(`COPY (${rows}) TO ${literal(path)} (${AS_LINES})`);
        await stage.release(staged);
        return rows ? [path] : [];
      };
      const pause = async (): Promise<void> => {
        signal?.throwIfAborted();
        if (stage.bytes >= STRETCH_BYTES) await relay.start(writeLines);
      };
      shareRead = await stageItems(stage, files, plan, { database: forParquet, sample, pause });
      await relay.start(writeLines);
    });
  // Parquet rows are streamed while the stretch before them is at work, so they need a database of their own.
  const hasParquet = files.some(({ url }) => formatOf(url, options) === 'parquet');
  const unsorted = await withStretchDatabase(folder, signal, (database) =>
    hasParquet
      ? withDatabase(folder, signal, (other) => read(database, other), STRETCH_MEMORY)
      : read(database, database),
  );
  await stage.dropSpares();

  const [items, badRows] = [new ItemFile(stage.newPath()), new BadRowFile(stage)];
  const duplicates = await sortItems(unsorted.flat(), items, badRows, signal);
  return { ...items.finish(duplicates, await badRows.finish()), shareRead };
}
