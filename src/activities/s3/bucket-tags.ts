import * as s3 from '@aws-sdk/client-s3';
import { httpStatus, ignoring } from '../../connections/aws-errors.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import { explainingS3, s3Client } from '../../storage/s3-client.js';
import type { ActivityContext } from '../runtime/context.js';

type Bucket = Checked<'getBucketTags'>;
type Tags = Result<'getBucketTags'>;

export async function getBucketTags(
  { bucket, bucketOwner, connection }: Bucket,
  context: ActivityContext,
): Promise<Tags> {
  const client = await s3Client(context.connections, connection);
  const [request, sending] = [{ Bucket: bucket, ExpectedBucketOwner: bucketOwner }, { abortSignal: context.signal }];
  const explain = explainingS3(`read the tags of the bucket ${bucket}`, {
    NotFound: ['BucketNotFound', 'the bucket does not exist.'],
  });
  const found = await client
    .send(new s3.GetBucketTaggingCommand(request), sending)
    .catch(ignoring('NoSuchTagSet'))
    .catch(explain);
  // MinIO says of a missing bucket, too, that it has no tags.
  if (!found)
    await client
      .send(new s3.HeadBucketCommand(request), sending)
      .catch((error: unknown) => httpStatus(error) === 403 || explain(error));
  return { tags: Object.fromEntries((found?.TagSet ?? []).map(({ Key = '', Value = '' }) => [Key, Value])) };
}

/** S3 can only replace the whole set. It refuses one that lacks the bucket's `aws:` tags, so those always stay. */
async function changeTags(
  input: Bucket,
  keeps: (key: string) => boolean,
  added: [string, string][],
  context: ActivityContext,
): Promise<Tags> {
  const present = Object.entries((await getBucketTags(input, context)).tags);
  const tags = Object.fromEntries([...present.filter(([key]) => key.startsWith('aws:') || keeps(key)), ...added]);
  const TagSet = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  const client = await s3Client(context.connections, input.connection);
  const [bucket, sending] = [
    { Bucket: input.bucket, ExpectedBucketOwner: input.bucketOwner },
    { abortSignal: context.signal },
  ];
  const writing =
    TagSet.length > 0
      ? client.send(new s3.PutBucketTaggingCommand({ ...bucket, Tagging: { TagSet } }), sending)
      : client.send(new s3.DeleteBucketTaggingCommand(bucket), sending);
  await writing.catch(explainingS3(`change the tags of the bucket ${input.bucket}`));
  return { tags };
}

export function putBucketTags(input: Checked<'putBucketTags'>, context: ActivityContext): Promise<Tags> {
  const given = Array.isArray(input.tags)
    ? input.tags.map(({ Key, Value }) => [Key, Value] as const)
    : Object.entries(input.tags);
  return changeTags(
    input,
    () => !input.replace,
    given.map(([key, value]) => [key, String(value)]),
    context,
  );
}

export function deleteBucketTags(input: Checked<'deleteBucketTags'>, context: ActivityContext): Promise<Tags> {
  return changeTags(input, (key) => input.keys?.includes(key) === false, [], context);
}
