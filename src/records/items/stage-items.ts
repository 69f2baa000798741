import { rm } from 'node:fs/promises';
import type { Content } from '../content.js';
import type { CsvLayout } from '../csv/layout.js';
import type { CsvScanner } from '../csv/scanner.js';
import type { Database } from '../database.js';
import { parseJson } from '../documents/json.js';
import { copyParquet, sampleParquet } from '../documents/parquet.js';
import { asRow, type Row } from '../documents/values.js';
import { RowProblem } from '../problems.js';
import { Enough, type LazyRow, untilEnough } from '../read-text.js';
import type { Stage } from '../staging/stage.js';
import { ownCell } from '../staging/staged-file.js';
import type { SourceFile } from '../types.js';
import { documentCells } from './document-cells.js';
import { isStructural, type ItemPlan } from './plan.js';

const SAMPLE_ROWS = 10_000;
const SAMPLE_BYTES = 2 ** 19;

function rowOfCsv({ names }: CsvLayout, scanner: CsvScanner, plan: ItemPlan): Row {
  if (scanner.problem) throw new RowProblem(scanner.problem);
  const row: Row = new Map();
  for (const [index, cell] of scanner.cells().entries()) {
    if (names[index] ? cell !== '' : plan.keepsOthers && cell.trim() !== '') row.set(names[index] ?? '', cell);
  }
  return row;
}

interface Reading {
  /** For Parquet files. */
  database: Database;
  /** Whether to stop after the head of the file. */
  sample: boolean;
  /** Awaited between chunks. */
  pause: () => Promise<void>;
}

/** Stages the files' rows for `itemQuery`. Returns the share that was read, which is below 1 only for a sample. */
export async function stageItems(
  stage: Stage,
  files: SourceFile[],
  plan: ItemPlan,
  { database, sample, pause }: Reading,
): Promise<number> {
  let share = 1;
  // Only a rejects file shows a row's text, which would double what is staged.
  const keepsText = Boolean(stage.options.maxBadRows);
  const add = ({ line, row, text }: LazyRow, fromText = false): void =>
    stage.document(line, ',', text, (file, at) => {
      file.addText(
        at,
        `${line},${ownCell(keepsText ? text() : '')},${documentCells(row(), plan, stage.options, fromText)}`,
      );
    });
  const parquet = async (content: Content, source: SourceFile): Promise<void> => {
    const { readParquetRows } = await import('../documents/parquet-rows.js');
    const path = stage.newPath();
    const head = sample ? await sampleParquet(source, path, database, true) : undefined;
    const file = head ?? (await copyParquet(content, path, database));
    const limit = sample ? Math.min(head?.sampleRows ?? file.rows, SAMPLE_ROWS) : file.rows;
    if (sample) share = limit / file.rows || 1;
    await readParquetRows(file, limit, database, add, pause);
    await rm(path);
  };
  const csv = (layout: CsvLayout): ((row: CsvScanner) => void) => {
    if (!plan.structures.some(({ steps }) => steps.some(isStructural))) return stage.csvSink(layout);
    // Nested values are built in JavaScript, so a CSV file that has any takes the way of the documents.
    return (row) => add({ line: row.line, row: () => rowOfCsv(layout, row, plan), text: () => row.text() }, true);
  };
  await untilEnough(
    stage.read(files, plan.wanted, {
      csv,
      json(record, line) {
        const text = record.toString();
        add({ line, row: () => asRow(parseJson(text)), text: () => text });
      },
      typed: add,
      parquet,
      pause(content) {
        if (!sample || stage.bytes < SAMPLE_BYTES || content.fractionRead() === 1) return pause();
        share = content.fractionRead();
        throw new Enough();
      },
    }),
  );
  return share;
}
