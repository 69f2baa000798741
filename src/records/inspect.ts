import { join } from 'node:path';
import type { FileFormat, ReaderOptions } from '../operations/records.js';
import { type Content, type Text, textOf, withContent } from './content.js';
import type { CsvLayout } from './csv/layout.js';
import { withDatabase } from './database.js';
import { parseJson } from './documents/json.js';
import { copyParquet, OTHER_ATTRIBUTES, sampleParquet } from './documents/parquet.js';
import { asRow, fieldOf, type Row } from './documents/values.js';
import { declaredFields, missingColumn, plainField, type WantedColumn, wantedColumns } from './fields.js';
import { formatOf } from './formats.js';
import { planItems } from './items/plan.js';
import { csvLayoutObstacle, csvRowObstacle, nativeImport } from './native-import.js';
import { RowProblem, unreadable } from './problems.js';
import { Enough, pausing, readText, untilEnough } from './read-text.js';
import { withScratchFolder } from './scratch.js';
import type { Inspection, SourceFile, TableKeys } from './types.js';

const HEAD_ROWS = 1000;
/** How far to look for a field that the first rows lack. Past this, it is left to the check of every row. */
const SEARCH_CHUNKS = 8;
const SHOWN_COLUMNS = 200;

export interface Head {
  format: FileFormat;
  columns: string[];
  csv?: CsvLayout;
  /** The first thing met that ImportTable might read otherwise. */
  obstacle?: string;
}

/** Where a row holds a list of objects, which are likely the rows that were meant. */
function nestedRows(row: Row, path = '$'): string | undefined {
  const found = [...row].flatMap(([name, value]) => {
    const here = /^\w+$/.test(name) ? `${path}.${name}` : `${path}['${name}']`;
    if (value instanceof Map) return nestedRows(value, here) ?? [];
    return Array.isArray(value) && value[0] instanceof Map ? `${here}[*]` : [];
  });
  return found.at(-1);
}

async function readHead(text: Text, format: FileFormat, options: ReaderOptions, wanted: WantedColumn[]): Promise<Head> {
  const head: Head = { format, columns: [], obstacle: text.conversion };
  const fields = declaredFields(options);
  const names = new Set<string>();
  // A declared type is no promise that any row of a sparse format has the field.
  let unseen = wanted.filter(({ required, why }) => required && why !== 'columns');
  let first: Row | undefined;
  let problem: { line: number; reason: string } | undefined;
  let [rows, chunks] = [0, 0];

  const onDocument = (line: number, read: () => Row): void => {
    try {
      const row = read();
      first ??= row;
      for (const name of row.keys()) if (names.size < SHOWN_COLUMNS) names.add(name);
      unseen = unseen.filter(
        ({ name }) => fieldOf(row, fields.find(({ source }) => source === name) ?? plainField(name)) === undefined,
      );
    } catch (error) {
      if (!(error instanceof RowProblem)) throw error;
      problem ??= { line, reason: error.message };
      if (!first) head.obstacle ??= `line ${line} is a bad row`;
    }
  };
  const counted = (): void => {
    if (++rows >= HEAD_ROWS && (head.csv || unseen.length === 0)) throw new Enough();
  };
  const pause = (): void => {
    if (rows === 0 || text.fractionRead() === 1 || (++chunks < SEARCH_CHUNKS && !head.csv && unseen.length > 0)) return;
    unseen = [];
    throw new Enough();
  };
  await untilEnough(
    readText(pausing(text, pause), format, options, wanted, {
      csv(layout) {
        head.csv = layout;
        head.obstacle ??= csvLayoutObstacle(layout, text);
        return (row) => {
          head.obstacle ??= csvRowObstacle(row, layout.dataAfterLine + rows + 1);
          counted();
        };
      },
      json(record, line) {
        head.format = format === 'jsonl' ? format : 'json';
        onDocument(line, () => asRow(parseJson(record.toString())));
        counted();
      },
      typed(record) {
        head.format = record.format;
        onDocument(record.line, () => {
          const row = record.row();
          head.obstacle ??= record.irregularity;
          return row;
        });
        counted();
      },
    }),
  );
  if (problem && !first && !options.maxBadRows) throw unreadable(text.url, `${problem.reason}.`, problem.line);
  if (first && unseen[0]) {
    const path = options.rows === undefined && nestedRows(first);
    throw missingColumn(
      text.url,
      unseen[0],
      [...names],
      path ? `If the rows are inside the document, set \`rows\`, such as ${path}` : '',
    );
  }
  if (rows === 0) head.obstacle ??= 'it has no rows';
  return { ...head, columns: head.csv?.names.filter(Boolean).slice(0, SHOWN_COLUMNS) ?? [...names] };
}

async function readParquetHead(
  file: SourceFile,
  content: Content,
  wanted: WantedColumn[],
  options: ReaderOptions,
  signal?: AbortSignal,
): Promise<Head> {
  const { columns } = await withScratchFolder((folder) =>
    withDatabase(folder, signal, async (database) => {
      const path = join(folder, 'head');
      return (await sampleParquet(file, path, database, false)) ?? copyParquet(content, path, database);
    }),
  );
  const names = columns.map(({ name }) => name);
  const roots = new Map(declaredFields(options).map(({ source, path }) => [source, String(path?.[0])]));
  const absent = wanted.find(
    ({ name, required }) => required && !names.includes(name) && !names.includes(roots.get(name) ?? name),
  );
  if (absent && !names.includes(OTHER_ATTRIBUTES)) throw missingColumn(file.url, absent, names);
  return { format: 'parquet', columns: names.slice(0, SHOWN_COLUMNS) };
}

/**
 * Settles a file's layout from its head, and refuses a file that cannot be read or lacks a column. It also says
 * whether, as far as the head shows, ImportTable would read the file as we do.
 */
export async function inspectFile(
  file: SourceFile,
  options: ReaderOptions,
  keys?: TableKeys,
  signal?: AbortSignal,
): Promise<Inspection> {
  const wanted = keys ? planItems(options, keys).wanted : wantedColumns(options);
  const named = formatOf(file.url, options);
  return withContent(file, options, signal, async (content) => {
    const head =
      named === 'parquet' && content.head.length > 0
        ? await readParquetHead(file, content, wanted, options, signal)
        : await readHead(await textOf(content, options), named, options, wanted);
    const { compression } = content;
    const csv = head.csv && { delimiter: head.csv.delimiter, headerLine: head.csv.headerLine || undefined };
    return {
      layout: { format: head.format, compression, columns: head.columns, ...csv },
      ...nativeImport(head, compression, options),
    };
  });
}
