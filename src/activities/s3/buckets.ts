import * as s3 from '@aws-sdk/client-s3';
import { errorCode, httpStatus, ignoring } from '../../connections/aws-errors.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import { DrayageError, ignoringFailure } from '../../operations/errors.js';
import { explainingS3, openS3, s3Client, type S3Session } from '../../storage/s3-client.js';
import { purge } from '../../storage/s3-delete.js';
import type { ActivityContext } from '../runtime/context.js';

const FIRST_REGION = 'us-east-1';
const TAKEN = 'the name belongs to another account, or the worker may not look at that bucket.';

/** Undefined if the worker may not list the account's buckets. */
async function ownsBucket({ client, sending }: S3Session, bucket: string): Promise<boolean | undefined> {
  // The name itself sorts before any longer one.
  const listed = await client
    .send(new s3.ListBucketsCommand({ Prefix: bucket }), sending)
    .catch(ignoring('AccessDenied'))
    .catch(explainingS3("list the account's buckets"));
  return listed && (listed.Buckets ?? []).some(({ Name }) => Name === bucket);
}

/** Checks that an existing bucket is the one that was asked for. Undefined if there is none. */
async function existingBucket(
  session: S3Session,
  input: Checked<'createBucket'>,
  usualRegion: string,
): Promise<Result<'createBucket'> | undefined> {
  const { bucket, bucketOwner } = input;
  const doing = `create the bucket ${bucket}`;
  const head = await session.client
    .send(new s3.HeadBucketCommand({ Bucket: bucket, ExpectedBucketOwner: bucketOwner }), session.sending)
    .catch((error: unknown) =>
      httpStatus(error) === 404 ? undefined : explainingS3(doing, { Forbidden: ['AccessDenied', TAKEN] })(error),
    );
  if (!head) return undefined;
  const owned = bucketOwner !== undefined || (await ownsBucket(session, bucket));
  if (owned === false) {
    throw new DrayageError(
      'BucketTaken',
      `Cannot ${doing}: another account has it. If that is expected, give its \`bucketOwner\`.`,
    );
  }
  const region = head.BucketRegion ?? usualRegion;
  if (input.region && input.region !== region) {
    throw new DrayageError('BucketInOtherRegion', `The bucket ${bucket} exists in ${region}, not in ${input.region}.`);
  }
  const doubt = `The bucket ${bucket} exists, and the worker may not check whose it is. Give \`bucketOwner\` to be sure.`;
  return { bucket, region, created: false, ...(!owned && { warnings: [doubt] }) };
}

export async function createBucket(
  input: Checked<'createBucket'>,
  context: ActivityContext,
): Promise<Result<'createBucket'>> {
  const { bucket, namespace } = input;
  const explain = explainingS3(`create the bucket ${bucket}`, {
    BucketAlreadyExists: ['BucketTaken', 'another account has that name.'],
  });
  const client = await s3Client(context.connections, input.connection, input.region);
  const session = { ...(await openS3(input, context)), client };
  const region = await client.config.region().catch(explain);
  if (region === 'aws-global')
    throw new DrayageError('NoRegion', `Cannot create the bucket ${bucket}: aws-global is no region. Give \`region\`.`);
  // Looking comes first because, in us-east-1, creating one's own bucket again resets its ACLs.
  const existing = await existingBucket(session, input, region);
  if (existing) return existing;
  const CreateBucketConfiguration =
    region === FIRST_REGION ? undefined : { LocationConstraint: region as s3.BucketLocationConstraint };
  const created = await client
    .send(
      new s3.CreateBucketCommand({ Bucket: bucket, BucketNamespace: namespace, CreateBucketConfiguration }),
      session.sending,
    )
    .catch(ignoring('BucketAlreadyOwnedByYou'))
    .catch(explain);
  if (created) return { bucket, region, created: true };
  return (await existingBucket(session, input, region)) ?? { bucket, region, created: false };
}

export async function deleteBucket(
  input: Checked<'deleteBucket'>,
  context: ActivityContext,
): Promise<Result<'deleteBucket'>> {
  const { bucket, bucketOwner, force } = input;
  const session = await openS3(input, context);
  const remove = (): Promise<unknown> =>
    session.client.send(
      new s3.DeleteBucketCommand({ Bucket: bucket, ExpectedBucketOwner: bucketOwner }),
      session.sending,
    );
  const explain = explainingS3(`delete the bucket ${bucket}`, {
    BucketNotEmpty: [
      'BucketNotEmpty',
      force ? 'something keeps writing to it.' : 'it is not empty. `force` deletes what it holds.',
    ],
  });
  // Trying first shows that the worker may delete the bucket, before any object is lost.
  const removeWithin = (rounds: number): Promise<unknown> =>
    remove().catch(async (error: unknown) => {
      if (rounds === 0 || errorCode(error) !== 'BucketNotEmpty') explain(error);
      await purge(session, { scheme: 's3', bucket, key: '' });
      return removeWithin(rounds - 1);
    });
  return { deleted: (await removeWithin(force ? 5 : 0).catch(ignoringFailure('BucketNotFound'))) !== undefined };
}
