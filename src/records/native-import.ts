import type { FileCompression, ReaderOptions } from '../operations/records.js';
import type { Text } from './content.js';
import type { CsvLayout } from './csv/layout.js';
import type { CsvScanner } from './csv/scanner.js';
import type { Head } from './inspect.js';
import type { NativeImport } from './types.js';

const COMPRESSIONS = { none: 'NONE', gzip: 'GZIP', zstd: 'ZSTD' } as const;
const INPUT_FORMATS: Record<string, NativeImport['inputFormat']> = {
  csv: 'CSV',
  tsv: 'CSV',
  'dynamodb-json': 'DYNAMODB_JSON',
  ion: 'ION',
};
const OWN_OPTIONS = ['columns', 'mapping', 'rows', 'skipRows', 'maxBadRows', 'escape'] as const;

export function csvLayoutObstacle(layout: CsvLayout, { head }: Text): string | undefined {
  if (layout.dataAfterLine > Math.min(layout.headerLine, 1)) return 'its header is not on the first line';
  if (layout.padded || layout.names.some((name, index) => name === '' || name !== layout.written[index])) {
    return 'its header is not spelt as the attributes are';
  }
  if (!',;:|\t '.includes(layout.delimiter) || layout.quote !== '"') return 'ImportTable lacks its delimiter or quote';
  const text = head.toString('latin1');
  if (/\r[^\n]/.test(text)) return 'its lines end with CR';
  return /\n[ \t,;|"]*\r?\n|\n[\p{Cc} ,;|]+$/u.test(text) ? 'it has empty rows' : undefined;
}

/** ImportTable's handling of these is either a failure or not documented. */
export function csvRowObstacle(row: CsvScanner, expectedLine: number): string | undefined {
  if (!row.standard) return `line ${row.line} has a quote inside a field`;
  if (row.line !== expectedLine || /[\r\n]/.test(row.text())) return 'it has empty rows or line ends inside quotes';
  return row.text().includes('""') && row.cells().includes('') ? 'it may have quoted empty cells' : undefined;
}

export function nativeImport(
  { format, csv, obstacle }: Head,
  compression: FileCompression,
  options: ReaderOptions,
): { native: NativeImport } | { stagingReason: string } {
  const inputFormat = INPUT_FORMATS[format];
  if (!inputFormat)
    return { stagingReason: `ImportTable does not read ${format === 'parquet' ? 'Parquet' : 'plain JSON'}` };
  const option =
    OWN_OPTIONS.find((name) => options[name]) ?? (options.decimalSeparator === ',' ? 'decimalSeparator' : undefined);
  if (option) return { stagingReason: `ImportTable has nothing like \`${option}\`` };
  if (options.header && (options.headerLine || options.header.length > 255)) {
    return { stagingReason: 'ImportTable cannot take this `header`' };
  }
  if (obstacle) return { stagingReason: obstacle };
  const csvOptions = csv && { delimiter: csv.delimiter, ...(options.header && { headerList: options.header }) };
  return { native: { inputFormat, compression: COMPRESSIONS[compression], ...csvOptions } };
}
