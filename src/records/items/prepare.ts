import { rm } from 'node:fs/promises';
import pLimit from 'p-limit';
import type { ReaderOptions } from '../../operations/records.js';
import type { Content } from '../content.js';
import type { CsvLayout } from '../csv/layout.js';
import type { CsvScanner } from '../csv/scanner.js';
import { csvSource } from '../csv/source.js';
import { type Database, withDatabase } from '../database.js';
import { parseJson } from '../documents/json.js';
import { copyParquet, sampleParquet } from '../documents/parquet.js';
import { asRow, type Row } from '../documents/values.js';
import { plainField } from '../fields.js';
import { RowProblem } from '../problems.js';
import { Enough, untilEnough } from '../read-text.js';
import { AS_LINES, literal } from '../sql/text.js';
import { BadRowFile, rejectsQuery } from '../staging/bad-rows.js';
import { Stage, type Staged, stagedFiles } from '../staging/stage.js';
import { ownCell } from '../staging/staged-file.js';
import type { PreparedItems, SourceFile, TableKeys } from '../types.js';
import { cellSource, documentCells } from './document-cells.js';
import { itemQuery } from './item-sql.js';
import { isStructural, type ItemPlan, planItems } from './plan.js';
import { indexItems } from './sorted-items.js';

// A large sort takes all of DuckDB's memory and threads, so a worker runs one at a time. Small ones do not wait.
const largeSorts = pLimit(1);
const LARGE_BYTES = 8 * 2 ** 20;
const SAMPLE_ROWS = 10_000;

function rowOfCsv({ names }: CsvLayout, scanner: CsvScanner, plan: ItemPlan): Row {
  if (scanner.problem) throw new RowProblem(scanner.problem);
  const row: Row = new Map();
  for (const [index, cell] of scanner.cells().entries()) {
    if (names[index] ? cell !== '' : plan.keepsOthers && cell.trim() !== '') row.set(names[index] ?? '', cell);
  }
  return row;
}

/** Returns the share of the file that was read, which is below 1 only for a sample. */
async function stageItems(
  stage: Stage,
  files: SourceFile[],
  plan: ItemPlan,
  database: Database,
  sample: boolean,
  signal?: AbortSignal,
): Promise<number> {
  const add = (line: number, row: () => Row, text: () => string, fromText = false): void =>
    stage.document(line, ',', text, (file, at) => {
      file.addText(at, `${line},${ownCell(text())},${documentCells(row(), plan, stage.options, fromText)}`);
    });
  let share = 1;
  const parquet = async (content: Content, source: SourceFile): Promise<void> => {
    const { readParquetRows } = await import('../documents/parquet-rows.js');
    const path = stage.newPath();
    const head = sample ? await sampleParquet(source, path, database, true) : undefined;
    const file = head ?? (await copyParquet(content, path, database));
    const limit = sample ? Math.min(head?.sampleRows ?? file.rows, SAMPLE_ROWS) : file.rows;
    if (sample) share = limit / file.rows || 1;
    await readParquetRows(file, limit, database, add, signal);
    await rm(path);
  };
  // Nested values are built in JavaScript, so a CSV file that has any takes the way of the documents.
  const nested = plan.structures.some(({ steps }) => steps.some(isStructural));
  await untilEnough(
    stage.read(files, plan.wanted, {
      csv: (layout) =>
        nested
          ? (row) =>
              add(
                row.line,
                () => rowOfCsv(layout, row, plan),
                () => row.text(),
                true,
              )
          : stage.csvSink(layout),
      json: (record, line) => {
        const text = record.toString();
        add(
          line,
          () => asRow(parseJson(text)),
          () => text,
        );
      },
      typed: (record) =>
        add(
          record.line,
          () => record.row(),
          () => record.text,
        ),
      parquet,
      pause: (content) => {
        if (!sample || stage.bytes < 2 ** 19 || content.fractionRead() === 1) return;
        share = content.fractionRead();
        throw new Enough();
      },
    }),
  );
  return share;
}

function itemQueries(staged: Staged, plan: ItemPlan, options: ReaderOptions): string[] {
  const named = [...plan.scalars, ...plan.structures];
  const csv = [...staged.csv.values()]
    .filter(({ file }) => file.rows > 0)
    .map(({ layout, file }) => {
      const others = plan.keepsOthers
        ? layout.names.filter((name) => name && !named.some((field) => field.name === name))
        : [];
      return itemQuery(csvSource(layout, file, options), [...named, ...others.map(plainField)], false);
    });
  const documents = staged.documents?.rows
    ? [itemQuery(cellSource(staged.documents, plan, options), plan.scalars, true)]
    : [];
  return [
    ...csv,
    ...documents,
    ...rejectsQuery(staged).map((query) => `SELECT _at, NULL::UHUGEINT AS hash, line FROM (${query})`),
  ];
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
  // The staged copy, the sort's spill and the sorted items each take at least the source's size.
  if (!sample) await stage.requireSpace(files, 3);
  const sorted = stage.newPath();
  const shareRead = await withDatabase(folder, signal, async (database) => {
    const share = await stageItems(stage, files, plan, database, sample, signal);
    const large = stage.bytes > LARGE_BYTES;
    const staged = stage.take();
    const rows =
      itemQueries(staged, plan, options).join(' UNION ALL ') || "SELECT 0 AS _at, 0 AS hash, '' AS line LIMIT 0";
    const order = sample ? '_at' : 'hash NULLS FIRST, CASE WHEN hash IS NULL THEN _at ELSE -_at END';
    const sort = (): Promise<unknown> =>
      database.run(`COPY (SELECT line FROM (${rows}) ORDER BY ${order}) TO ${literal(sorted)} (${AS_LINES})`);
    await (large ? largeSorts(sort) : sort());
    await Promise.all(stagedFiles(staged).map(({ path }) => rm(path)));
    return share;
  });
  return { ...(await indexItems(sorted, new BadRowFile(stage), signal)), shareRead };
}
