import { DrayageError } from './errors.js';

export interface BigQueryTable {
  /** Default: the connection's. */
  project?: string | undefined;
  dataset: string;
  table: string;
  /** What follows a `$`. */
  partition?: string | undefined;
}

const PROJECT = String.raw`(?:[a-z0-9.-]+:(?=[a-z0-9-]+[.:]\w+\.))?[a-z0-9-]+`;
const TABLE = new RegExp(
  String.raw`^(?:(${PROJECT})[.:])?(\w{1,1024})\.([\p{L}\p{M}\p{N}_ -]{1,1024})(?:\$(\w+))?$`,
  'u',
);

export const DATASET_NAME = /^(?:((?:[a-z0-9.-]+:)?[a-z0-9-]+)[.:])?(\w{1,1024})$/;

/** No name that passes can hold a backtick or a backslash. */
export function parseBigQueryTable(text: string): BigQueryTable {
  const [, project, dataset, table, partition] = TABLE.exec(text) ?? [];
  if (dataset && table) return { project, dataset, table, partition };
  throw new DrayageError('InvalidInput', 'expected `dataset.table` or `project.dataset.table`');
}

export function quoteBigQueryName(name: string): string {
  return `\`${name.replace(/[`\\]/g, '\\$&')}\``;
}
