import { GetObjectCommand, paginateListObjectsV2 } from '@aws-sdk/client-s3';
import { SANDBOX_ACCOUNT } from '../credentials.js';
import { type Item, readItems, type ReadSettings } from './read-items.js';
import { ServiceError, type Upstream } from './upstream.js';

interface S3Source {
  S3Bucket: string | undefined;
  S3KeyPrefix?: string | undefined;
  S3BucketOwner?: string | undefined;
}

export interface Tally {
  processed: number;
  bytes: number;
  errors: { key: string }[];
}

/** Every object whose key starts with the prefix, as the service takes them. */
export async function fetchObjects(source: S3Source, upstream: Upstream): Promise<Map<string, Uint8Array>> {
  const { S3Bucket: Bucket, S3KeyPrefix: Prefix, S3BucketOwner = SANDBOX_ACCOUNT } = source;
  if (S3BucketOwner !== SANDBOX_ACCOUNT) throw new ServiceError('S3AccessDenied', 'Access Denied');
  const client = upstream.s3();
  const objects = new Map<string, Uint8Array>();
  try {
    for await (const page of paginateListObjectsV2({ client }, { Bucket, Prefix })) {
      for (const { Key = '' } of page.Contents ?? []) {
        const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }));
        objects.set(Key, (await Body?.transformToByteArray()) ?? new Uint8Array());
      }
    }
  } catch (error) {
    throw new ServiceError(`S3${(error as Error).name}`, (error as Error).message);
  }
  return objects;
}

/** Puts the objects' items in a table. One that the table refuses is counted and skipped. */
export async function loadObjects(
  objects: Map<string, Uint8Array>,
  settings: ReadSettings & { table: string; tally: Tally; signal?: AbortSignal },
  upstream: Upstream,
): Promise<void> {
  const { table, tally, signal } = settings;
  const put = async (items: Item[]): Promise<boolean> => {
    try {
      const RequestItems = { [table]: items.map((Item) => ({ PutRequest: { Item } })) };
      await upstream.dynamodb('BatchWriteItem', { RequestItems });
      return true;
    } catch (error) {
      if (error instanceof ServiceError) return false;
      throw error;
    }
  };
  for (const [key, bytes] of objects) {
    const items = [...readItems(bytes, settings)];
    tally.bytes += bytes.length;
    while (items.length > 0 && !signal?.aborted) {
      const batch = items.splice(0, 25);
      const valid = batch.filter((item) => item !== undefined);
      if (valid.length < batch.length || !(await put(valid))) {
        for (const item of batch) if (!item || !(await put([item]))) tally.errors.push({ key });
      }
      tally.processed += batch.length;
    }
  }
}

export function failureOf(error: unknown): { FailureCode: string; FailureMessage: string } {
  return {
    FailureCode: error instanceof ServiceError ? error.code : 'InternalError',
    FailureMessage: (error as Error).message,
  };
}
