import { DrayageError } from '../../operations/errors.js';
import type { SourceSpec } from '../../operations/fields.js';
import { formatLocation } from '../../operations/location.js';
import type { FileFormat, ReaderOptions } from '../../operations/records.js';
import { formatOfName, isExportMetadata, type SourceFile } from '../../records/index.js';
import { openStore } from '../../storage/open-store.js';
import {
  type KeyRange,
  objectsOf,
  type PlannedSelection,
  planSource,
  type SourcePlan,
} from '../../storage/source-plan.js';
import type { StoredObject } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';

const SHARD_OBJECTS = 1000;
const SHARD_BYTES = 128 * 2 ** 20;

/** Names cannot tell the members of a family apart, and the reader needs no help with them. */
const FAMILY: Partial<Record<FileFormat, FileFormat>> = { tsv: 'csv', jsonl: 'json', 'dynamodb-json': 'json' };

/** Files of rows, and how to read them. */
export type RecordSource = SourceSpec & ReaderOptions;

function selectionOf(source: SourceSpec): PlannedSelection {
  return { ...source, take: 'data', skip: isExportMetadata };
}

/** Lists a source of rows into shards. It refuses one that is empty or mixes formats. */
export async function planRecords(
  { source, allowEmpty }: { source: RecordSource; allowEmpty?: boolean },
  context: ActivityContext,
  onObject?: (object: StoredObject) => void,
): Promise<SourcePlan> {
  let first: { family: FileFormat; url: string } | undefined;
  const visit = (object: StoredObject): void => {
    onObject?.(object);
    const url = formatLocation(object);
    const { format } = formatOfName(url);
    if (!format) return;
    const family = FAMILY[format] ?? format;
    first ??= { family, url };
    if (first.family === family) return;
    const mixture = `${first.url} is ${first.family} and ${url} is ${family}`;
    throw new DrayageError('MixedFormats', `The source mixes formats: ${mixture}. Narrow it with \`match\`.`);
  };
  const options = { shardObjects: SHARD_OBJECTS, shardBytes: SHARD_BYTES, allowEmpty, visit };
  return planSource(selectionOf(source), options, context);
}

/** The objects of a shard as they were planned. */
export function shardObjects(source: SourceSpec, shard: KeyRange, context: ActivityContext): Promise<StoredObject[]> {
  return objectsOf(selectionOf(source), shard, context);
}

/** The files of a shard, for `records/`. Reading one that has changed since the plan fails the run. */
export async function filesOf(source: SourceSpec, shard: KeyRange, context: ActivityContext): Promise<SourceFile[]> {
  return (await shardObjects(source, shard, context)).map((object) => ({
    url: formatLocation(object),
    etag: object.etag,
    size: object.size,
    open: async (range) => (await openStore(object, source, context)).read(object, { etag: object.etag, range }),
  }));
}
