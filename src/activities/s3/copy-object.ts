import pLimit from 'p-limit';
import type { Checked, Result } from '../../operations/catalogue.js';
import { formatLocation, isFolder, type Location, parseLocation } from '../../operations/location.js';
import type { CopyWishes } from '../../operations/s3-objects.js';
import { openS3 } from '../../storage/s3-client.js';
import {
  copy,
  type CopyOptions,
  type CopyRoute,
  type CopySource,
  isSingleCall,
  SMALL_BYTES,
} from '../../storage/s3-copy.js';
import { type DirectCopy, openDirectCopy } from '../../storage/s3-direct-copy.js';
import { headObject } from '../../storage/s3-read.js';
import type { StoreAccess } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';
import { asText, destinationAccess, s3Properties } from './destination.js';
import { sourceNotFound } from './source.js';
import { keepingUpload } from './uploads.js';

/** Each of these holds parts in memory, or many connections, so the whole worker shares the limit. */
const largeCopies = pLimit(8);

export interface Copier {
  route: CopyRoute;
  /** Every destination is in one bucket. */
  copy(source: CopySource, destination: Location): Promise<void>;
}

export async function openCopier(input: CopyWishes & StoreAccess, context: ActivityContext): Promise<Copier> {
  const access = destinationAccess(input);
  const route = { from: await openS3(input, context), to: await openS3(access, context) };
  if ((input.connection ?? 'default') === (access.connection ?? 'default')) route.to.client = route.from.client;
  const replaced =
    input.metadataDirective === 'REPLACE'
      ? { Metadata: asText(input.metadata), ContentType: input.contentType }
      : undefined;
  const options: CopyOptions = { s3: s3Properties(input), replaced, multipartAbove: input.multipartAbove };
  let directCopy: Promise<DirectCopy | undefined> | undefined;
  return {
    route,
    async copy(source, location) {
      const isOneCall = isSingleCall(route, source, options);
      if (isOneCall) {
        directCopy ??= openDirectCopy(route, source, location, options).catch(() => undefined);
        if (await (await directCopy)?.(source, location.key)) return;
      }
      if (isOneCall || source.size <= SMALL_BYTES) return copy(route, source, location, options);
      return largeCopies(() =>
        keepingUpload({ location, access }, context, (keeper) => copy(route, source, location, { ...options, keeper })),
      );
    },
  };
}

export async function copyObject(
  input: Checked<'copyObject'>,
  context: ActivityContext,
): Promise<Result<'copyObject'>> {
  const { versionId } = input;
  const [source, destination] = [parseLocation(input.source), parseLocation(input.destination)];
  if (isFolder(destination)) destination.key += source.key.slice(source.key.lastIndexOf('/') + 1);
  const copier = await openCopier(input, context);
  const head = await headObject(copier.route.from, source, versionId);
  if (!head) throw sourceNotFound(input.source, versionId);
  const { ContentLength: size = 0, ETag: etag = '' } = head;
  await copier.copy({ ...source, size, etag, versionId }, destination);
  return { objectCount: 1, bytes: size, destination: formatLocation(destination) };
}
