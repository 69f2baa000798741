import type { FileFormat, ReaderOptions } from '../operations/records.js';
import type { Text } from './content.js';
import { type CsvLayout, settleCsvLayout } from './csv/layout.js';
import { CsvScanner } from './csv/scanner.js';
import { looksLikeDynamoDbJson, rowOfDynamoDbJson } from './documents/dynamodb-json.js';
import { hasRecordPerLine, splitDocuments, splitLines } from './documents/json-records.js';
import { parseJson } from './documents/json.js';
import type { Row } from './documents/values.js';
import type { WantedColumn } from './fields.js';
import { RowProblem } from './problems.js';

/** A row that is parsed when asked, so that whoever asks hears of its `RowProblem`. */
export interface LazyRow {
  line: number;
  text: () => string;
  row: () => Row;
}

export interface TypedRecord extends LazyRow {
  format: 'dynamodb-json' | 'ion';
  /** Why ImportTable might read it otherwise. Known once `row` has been called. */
  irregularity?: string;
}

/** Takes the rows of a text file, each in the form that is cheapest to hand over. */
export interface TextSink {
  /** Called once for a CSV file. The function it returns is called for each data row, and may read ahead. */
  csv(layout: CsvLayout): (row: CsvScanner) => void;
  json(record: Buffer, line: number): void;
  typed(record: TypedRecord): void;
}

async function readCsv(text: Text, layout: CsvLayout, skipRows: number, sink: TextSink): Promise<void> {
  const onRow = sink.csv(layout);
  const scanner = new CsvScanner(text.url, layout);
  const width = layout.names.length;
  const header =
    layout.headerLine > 0
      ? `the header (line ${layout.headerLine})`
      : layout.names[0] === 'col0'
        ? 'the first row'
        : '`header`';
  const scan = (chunk: Buffer, last: boolean): void => {
    scanner.feed(chunk, last);
    while (scanner.advance()) {
      if (scanner.line <= layout.dataAfterLine || (skipRows > 0 && skipRows-- > 0)) continue;
      const count = scanner.fieldCount;
      if (count !== width)
        scanner.problem ??= `the row has ${count} field${count === 1 ? '' : 's'}, ${header} has ${width}`;
      onRow(scanner);
    }
  };
  for await (const chunk of text.chunks) scan(chunk, false);
  scan(Buffer.alloc(0), true);
}

/** Undefined while a record is too broken to tell. */
function isDynamoDbJson(record: Buffer): boolean | undefined {
  try {
    return looksLikeDynamoDbJson(parseJson(record.toString(), { tags: false }));
  } catch (error) {
    if (error instanceof RowProblem) return undefined;
    throw error;
  }
}

async function readJson(text: Text, format: FileFormat, options: ReaderOptions, sink: TextSink): Promise<void> {
  const perLine = options.rows === undefined && hasRecordPerLine(text, format !== 'json');
  let typed = options.format && options.format === 'dynamodb-json';
  const onRecord = (record: Buffer, line: number): void => {
    typed ??= isDynamoDbJson(record);
    if (!typed) return sink.json(record, line);
    const json = record.toString();
    const importable = perLine && /^\{\s*"Item"\s*:/.test(json);
    sink.typed({
      format: 'dynamodb-json',
      line,
      text: () => json,
      row: () => rowOfDynamoDbJson(parseJson(json, { tags: false })),
      irregularity: importable ? undefined : 'its items are not one {"Item":...} to a line',
    });
  };
  await (perLine ? splitLines(text, onRecord) : splitDocuments(text, options.rows, onRecord));
}

export async function readText(
  text: Text,
  format: FileFormat,
  options: ReaderOptions,
  wanted: WantedColumn[],
  sink: TextSink,
): Promise<void> {
  if (format === 'ion') {
    const { splitIon } = await import('./documents/ion.js');
    return splitIon(text, (record) => sink.typed(record));
  }
  if (format !== 'csv' && format !== 'tsv') return readJson(text, format, options, sink);
  const layout = settleCsvLayout(text, format === 'tsv', options, wanted);
  if (layout) await readCsv(text, layout, options.skipRows ?? 0, sink);
}

/** Thrown from a sink, or between chunks, to stop reading a file early. */
export class Enough extends Error {}

export async function untilEnough(reading: Promise<void>): Promise<void> {
  try {
    await reading;
  } catch (error) {
    if (!(error instanceof Enough)) throw error;
  }
}

/** The same text, with `pause` awaited after each chunk has been dealt with. */
export function pausing(text: Text, pause: () => Promise<void> | void): Text {
  async function* chunks(): AsyncGenerator<Buffer> {
    for await (const chunk of text.chunks) {
      yield chunk;
      await pause();
    }
  }
  return { ...text, chunks: chunks() };
}
