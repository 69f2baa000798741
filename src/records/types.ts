import type { Readable } from 'node:stream';
import type { BadRow } from '../operations/bad-rows.js';
import type { FileCompression, FileFormat } from '../operations/records.js';

export interface SourceFile {
  url: string;
  etag: string;
  size: number;
  /** `end` is inclusive, as in an HTTP range. */
  open(range?: { start: number; end: number }): Promise<Readable>;
}

export interface KeyAttribute {
  name: string;
  type: 'S' | 'N' | 'B';
}

export interface TableKeys {
  partitionKey: KeyAttribute;
  sortKey?: KeyAttribute;
  /** The keys of secondary indexes. An item may lack them. */
  indexKeys?: (KeyAttribute & { role: 'partition' | 'sort' })[];
}

/** What was settled from the head of a file. */
export interface Layout {
  format: FileFormat;
  compression: FileCompression;
  /** A CSV file's columns, or the fields of the first rows of another format. */
  columns: string[];
  delimiter?: string;
  headerLine?: number;
}

/** How ImportTable can read a file as it is. */
export interface NativeImport {
  inputFormat: 'CSV' | 'DYNAMODB_JSON' | 'ION';
  compression: 'NONE' | 'GZIP' | 'ZSTD';
  delimiter?: string;
  headerList?: string[];
}

export type Inspection = { layout: Layout } & (
  { native: NativeImport; stagingReason?: undefined } | { native?: undefined; stagingReason: string }
);

export interface BadRows {
  count: number;
  /** The first few, in source order, small enough for a workflow's history. */
  first: BadRow[];
  /** A local JSON Lines file of them all, each with its text as `row`. */
  path: string;
}

export interface WireItem {
  /** DynamoDB JSON, such as `{"id":{"S":"1"}}`. */
  json: string;
  /** The item's size as DynamoDB counts it. */
  bytes: number;
}

export interface ItemCursor {
  /** From 0. */
  part: number;
  parts: number;
  /** From the start of the part. */
  offset: number;
  limit: number;
}

export interface PreparedItems {
  /** `rows` is `items + duplicates + rejected`. */
  counts: { rows: number; items: number; duplicates: number; rejected: number; writeUnits: number };
  badRows: BadRows;
  /** The scratch disk that they take. */
  bytes: number;
  partSize(part: number, parts: number): number;
  /** Up to `limit` items, and fewer where they are large. Only an empty answer means that the part is finished. */
  read(cursor: ItemCursor): Promise<WireItem[]>;
}

export interface Preview {
  layout: Layout;
  /** The first rows as they would be stored, in DynamoDB JSON. */
  items: Record<string, unknown>[];
  badRows: BadRow[];
  estimatedRows: number;
  estimatedWriteUnits: number;
}
