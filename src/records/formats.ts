import type { FileCompression, FileFormat, ReaderOptions } from '../operations/records.js';
import { unreadable } from './problems.js';

const FORMATS = new Map<string, FileFormat>([
  ['csv', 'csv'],
  ['psv', 'csv'],
  ['txt', 'csv'],
  ['tsv', 'tsv'],
  ['tab', 'tsv'],
  ['json', 'json'],
  ['jsonl', 'jsonl'],
  ['ndjson', 'jsonl'],
  ['parquet', 'parquet'],
  ['pq', 'parquet'],
  ['ion', 'ion'],
]);

/** What a file's name says. Only the contents tell DynamoDB JSON from plain JSON. */
export function formatOfName(url: string): { format?: FileFormat; compression: FileCompression } {
  const [, extension = '', gzip, zstd] = /(?:\.(\w+))??(?:(\.gz|\.gzip)|(\.zstd?))?$/.exec(url.toLowerCase()) ?? [];
  const exported = /(^|\/)AWSDynamoDB\/[^/]+\/data\/[^/]+$/.test(url) ? 'dynamodb-json' : undefined;
  return { format: FORMATS.get(extension) ?? exported, compression: gzip ? 'gzip' : zstd ? 'zstd' : 'none' };
}

export function formatOf(url: string, options: ReaderOptions): FileFormat {
  const format = options.format ?? formatOfName(url).format;
  if (format) return format;
  throw unreadable(
    url,
    'the name does not tell the format. Set `format` (csv, tsv, json, jsonl, parquet, dynamodb-json or ion), ' +
      'or leave the file out with `match`.',
  );
}

/** Whether a key is one of a DynamoDB export's own files, which hold no items. */
export function isExportMetadata(key: string): boolean {
  return /(^|\/)(manifest-(summary|files)\.(json|md5|checksum)|_started)$/.test(key);
}
