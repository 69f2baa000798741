import { directSender, requestOf } from '../connections/aws-direct.js';
import type { Location } from '../operations/location.js';
import { copyCommand, type CopyOptions, type CopyRoute, type CopySource, copySourceOf, encodeKey } from './s3-copy.js';

/** Says whether the object was copied. If not, the SDK must be asked. */
export type DirectCopy = (source: CopySource, key: string) => Promise<boolean>;

/**
 * CopyObject for many objects that differ from the first only in their names. After any trouble it gives up for good,
 * since the SDK knows how to retry, follow a bucket to its region and explain a refusal.
 */
export async function openDirectCopy(
  route: CopyRoute,
  first: CopySource,
  destination: Location,
  options: CopyOptions,
): Promise<DirectCopy> {
  const { client, sending } = route.to;
  const command = copyCommand(route, first, { ...destination, key: 'k' }, options);
  const [pattern, send] = await Promise.all([
    requestOf(command, (caught) => client.send(caught)),
    directSender(client.config, sending),
  ]);
  let works = true;
  return async (source, key) => {
    if (!works) return false;
    const path = pattern.path.slice(0, -1) + encodeKey(key);
    const names = { 'x-amz-copy-source': copySourceOf(source), 'x-amz-copy-source-if-match': source.etag };
    const answer = await send({ ...pattern, path, headers: { ...pattern.headers, ...names } }).catch(() => undefined);
    // A copy can fail after its 200.
    const copied = answer?.status === 200 && answer.text.includes('</CopyObjectResult>');
    works &&= copied;
    return copied;
  };
}
