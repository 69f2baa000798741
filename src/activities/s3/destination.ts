import type { Readable } from 'node:stream';
import type { StorageClass } from '@aws-sdk/client-s3';
import { Context } from '@temporalio/activity';
import { DrayageError, ignoringFailure } from '../../operations/errors.js';
import { type Location, parseLocation } from '../../operations/location.js';
import type { Properties } from '../../operations/object-fields.js';
import { digestOf } from '../../storage/listing.js';
import { openStore } from '../../storage/open-store.js';
import {
  type ObjectDetails,
  objectExists,
  type ObjectStore,
  type StoreAccess,
  type WriteOptions,
} from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';
import { keepingUpload, type Resumption } from './uploads.js';

/** The metadata field by which a retry knows an object as its own. */
const WRITER = 'drayage-writer';

export function asText(values: Record<string, string | number | boolean> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name.toLowerCase(), String(value)]));
}

export function s3Properties({ encryption, kmsKeyId, acl, storageClass }: Properties): WriteOptions['s3'] {
  return {
    ServerSideEncryption: encryption,
    SSEKMSKeyId: kmsKeyId,
    ACL: acl,
    StorageClass: storageClass as StorageClass,
  };
}

export function destinationAccess(
  input: StoreAccess & { destinationConnection?: string | undefined; destinationBucketOwner?: string | undefined },
): StoreAccess {
  const { connection, destinationConnection = connection, destinationBucketOwner, requesterPays } = input;
  return { connection: destinationConnection, bucketOwner: destinationBucketOwner, requesterPays };
}

/** One object that an activity writes once, however often it is tried. */
export class Destination {
  readonly location: Location;
  private readonly access: StoreAccess;
  private readonly writer: string;
  private isOwn = false;

  constructor(
    url: string,
    { connection, bucketOwner, requesterPays }: StoreAccess,
    private readonly wishes: Properties & { replace: boolean },
    private readonly context: ActivityContext,
  ) {
    const { workflowExecution, activityId } = Context.current().info;
    this.location = parseLocation(url);
    this.access = { connection, bucketOwner, requesterPays };
    this.writer = digestOf(workflowExecution?.runId ?? '', activityId);
  }

  store(): Promise<ObjectStore> {
    return openStore(this.location, this.access, this.context);
  }

  /** The object, if an earlier attempt wrote it. Fails if the bucket is missing, or another object is in the way. */
  async check(): Promise<ObjectDetails | undefined> {
    // A role that may only write cannot look. Its write is still conditional.
    const found = await (await this.store()).head(this.location).catch(ignoringFailure('AccessDenied'));
    this.isOwn = found?.metadata?.[WRITER] === this.writer;
    if (found && !this.isOwn && !this.wishes.replace) throw objectExists(this.location);
    return this.isOwn ? found : undefined;
  }

  async write(
    body: Uint8Array | Readable,
    found: Pick<WriteOptions, 'contentType' | 'expectedBytes'> = {},
    resumption?: Resumption,
  ): Promise<void> {
    const { location, access, wishes, context } = this;
    const store = await this.store();
    const options: WriteOptions = {
      ...found,
      contentType: wishes.contentType ?? found.contentType,
      metadata: { ...asText(wishes.metadata), [WRITER]: this.writer },
      createOnly: !wishes.replace && !this.isOwn,
      s3: s3Properties(wishes),
    };
    try {
      await keepingUpload(
        { location, access },
        context,
        (keeper) => store.write(location, body, { ...options, keeper }),
        resumption,
      );
    } catch (error) {
      // A write whose answer was lost fails when the SDK sends it again.
      if (this.isOwn) throw error;
      // Only a look can tell whose object is in the way, so if that fails the step is tried again.
      const isInTheWay = error instanceof DrayageError && error.type === 'ObjectExists';
      const own = await this.check().catch((fault: unknown) => Promise.reject(isInTheWay ? fault : error));
      if (!own) throw error;
    }
  }
}
