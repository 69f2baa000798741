import { DrayageError } from '../../operations/errors.js';
import { characterOf, type ReaderOptions } from '../../operations/records.js';
import type { Text } from '../content.js';
import { findName, missingColumn, type WantedColumn } from '../fields.js';
import { MAX_COLUMNS } from '../limits.js';
import { excerpt, unreadable } from '../problems.js';
import { CsvScanner, type Dialect } from './scanner.js';

export interface CsvLayout extends Dialect {
  /** Trimmed, and spelt as the keys and options spell them. A column with no name has ''. */
  names: string[];
  /** The names as the file spells them. */
  written: string[];
  /** 0 when the names come from the `header` option. */
  headerLine: number;
  /** Rows that start on this line or above it are not data. */
  dataAfterLine: number;
}

interface HeadRow {
  line: number;
  cells: string[];
}

const HEAD_ROWS = 30;
const MAX_TITLE_ROWS = 10;

function headRows({ url, head }: Text, dialect: Dialect, fromLine: number): HeadRow[] {
  const scanner = new CsvScanner(url, dialect);
  scanner.feed(Buffer.concat([head, Buffer.from('\n\n')]), false);
  const rows: HeadRow[] = [];
  while (rows.length < HEAD_ROWS && scanner.advance()) {
    if (scanner.line >= fromLine) rows.push({ line: scanner.line, cells: scanner.cells() });
  }
  return rows;
}

/** Only if the header has the spaces too: on data rows alone they may be part of the values. */
function isPadded(rows: HeadRow[]): boolean {
  const [header, first] = rows.filter(({ cells }) => cells.length > 1).map(({ cells }) => cells.slice(1));
  return Boolean(header?.every((cell) => cell.startsWith(' ')) && first?.[0]?.startsWith(' '));
}

function sameWidth(rows: HeadRow[], index: number): number {
  return rows.slice(index).filter(({ cells }) => cells.length === rows[index]?.cells.length).length;
}

function filled(row?: HeadRow): number {
  return (row?.cells ?? []).findLastIndex((cell) => cell.trim() !== '') + 1;
}

function followsGap(rows: HeadRow[], index: number): boolean {
  return (rows[index]?.line ?? 0) > (rows[index - 1]?.line ?? Infinity) + 1;
}

/** A title is a lone cell, or a narrower row set off by an empty line, above a table whose rows agree in width. */
function rowAfterTitle(rows: HeadRow[]): number {
  const index = rows.findIndex((row, at) => {
    if (at > MAX_TITLE_ROWS || filled(row) < 2 || sameWidth(rows, at) * 2 <= rows.length - at) return false;
    const setOff = followsGap(rows, at) && sameWidth(rows, at) > 1;
    return rows.slice(0, at).every((above) => filled(above) < (setOff ? filled(row) : 2));
  });
  // With no row under it, a wider row is as likely to be a broken row of a one-column file.
  return index > 0 && sameWidth(rows, index) > 1 ? index : 0;
}

function headerIndex(rows: HeadRow[], wanted: WantedColumn[]): { index: number; found: number } {
  const count = (row?: HeadRow): number => wanted.filter(({ name }) => findName(row?.cells ?? [], name) >= 0).length;
  const byShape = rowAfterTitle(rows);
  // A data row may hold a wanted name by chance, so a header never stands right under a row as wide as itself.
  const counts = rows.map((row, at) => (followsGap(rows, at) || filled(rows[at - 1]) < filled(row) ? count(row) : 0));
  const found = Math.max(0, ...counts);
  return { index: count(rows[byShape]) === found ? byShape : counts.indexOf(found), found };
}

function namesOf(url: string, header: HeadRow, wanted: WantedColumn[]): string[] {
  const names = header.cells.map((cell) => cell.trim());
  if (names.length > MAX_COLUMNS)
    throw new DrayageError('LimitExceeded', `${url} has more than ${MAX_COLUMNS} columns.`);
  const twice = (name: string): DrayageError =>
    unreadable(
      url,
      `two columns are named ${excerpt(name)}. Rename one, or name all with \`header\` and set \`skipRows\` to 1.`,
      header.line,
    );
  const repeated = names.find((name, index) => name !== '' && names.indexOf(name) !== index);
  if (repeated) throw twice(repeated);
  const taken = new Set(wanted.map(({ name }) => name));
  for (const column of wanted) {
    if (names.includes(column.name)) continue;
    const free = names.map((name) => (taken.has(name) ? '' : name));
    const index = findName(free, column.name);
    if (index >= 0 && findName(free.with(index, ''), column.name) >= 0) throw twice(column.name);
    if (index >= 0) names[index] = column.name;
    else if (column.required) {
      throw missingColumn(url, column, names, 'If the header was misread, set `delimiter`, `headerLine` or `header`.');
    }
  }
  return names;
}

/** Settles the delimiter and the header from a file's head. Undefined means that the file holds nothing. */
export function settleCsvLayout(
  text: Text,
  tabs: boolean,
  options: ReaderOptions,
  wanted: WantedColumn[],
): CsvLayout | undefined {
  const declared = /^"?sep=([\t -~])"?[,;\t]*[\r\n]/i.exec(text.head.toString('latin1', 0, 200))?.[1];
  const fixed = characterOf(options.delimiter) ?? declared;
  const quote = options.quote === 'none' ? undefined : (characterOf(options.quote) ?? '"');
  const escape = characterOf(options.escape) === quote ? undefined : characterOf(options.escape);
  const fromLine = options.headerLine ?? (declared ? 2 : 1);

  const candidates = (fixed ? [fixed] : tabs ? ['\t', ',', ';', '|'] : [',', ';', '\t', '|']).map((delimiter) => {
    const asWritten = headRows(text, { delimiter, quote, escape }, fromLine);
    const padded = isPadded(asWritten);
    const rows = padded ? headRows(text, { delimiter, quote, escape, padded }, fromLine) : asWritten;
    const given = options.numberedColumns ? rows[0]?.cells.map((_, index) => `col${index}`) : options.header;
    if (given && !options.headerLine) rows.unshift({ line: 0, cells: given });
    else if (given && rows[0]) rows[0].cells = given;
    const settled = given ?? options.headerLine;
    const { index, found } = headerIndex(settled ? rows.slice(0, 1) : rows, wanted);
    const width = rows[index]?.cells.length ?? 0;
    // The header's names count most; then a header that splits at all, agrees with its rows and stands highest.
    const agreeing = width > 1 ? sameWidth(rows, index) : 0;
    const mostAgree = Number(agreeing * 2 > rows.length - index);
    return { delimiter, padded, rows, index, score: [found, Number(width > 1), mostAgree, -index, agreeing, width] };
  });
  const { delimiter, padded, rows, index } = candidates.reduce((best, other) => {
    const differs = other.score.findIndex((value, at) => value !== best.score[at]);
    return (other.score[differs] ?? 0) > (best.score[differs] ?? 0) ? other : best;
  });

  const header = rows[index];
  if (!header) {
    if (/^[\s,;|"]*$/.test(text.head.toString().replace(/^sep=./i, '')) && text.fractionRead() === 1) return undefined;
    throw unreadable(text.url, 'no header was found. Look for an unclosed quote, or check `headerLine`.');
  }
  const names = namesOf(text.url, header, wanted);
  const dataAfterLine = Math.max(header.line, declared ? 1 : 0);
  return { delimiter, quote, escape, padded, names, written: header.cells, headerLine: header.line, dataAfterLine };
}
