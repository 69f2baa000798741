// A workflow of one's own that chains every S3 operator.
import { CancellationScope, executeChild } from '@temporalio/workflow';
import { proxyDrayageActivities, waitForKeys } from 'drayage/workflows';

export * from 'drayage/workflows';

const s3 = proxyDrayageActivities();

/** Returns a line for each step. The bucket goes however the steps end. */
export async function tour(bucket: string, select: string): Promise<string[]> {
  const at = (key: string): string => `s3://${bucket}/${key}`;
  const said: string[] = [];
  try {
    await s3.createBucket({ bucket });
    await s3.putBucketTags({ bucket, tags: { team: 'data', stage: 'trial' } });
    await s3.deleteBucketTags({ bucket, keys: ['stage'] });
    said.push(`Tags: ${JSON.stringify((await s3.getBucketTags({ bucket })).tags)}`);

    await s3.createObject({ destination: at('in/people.csv'), text: 'Name,City\nJane,Oslo\nJoe,Rome\n' });
    await s3.copyObject({ source: at('in/people.csv'), destination: at('in/people again.csv') });
    const { matches } = await executeChild(waitForKeys, {
      args: [{ keys: at('in/*.csv'), mode: 'glob', minCount: 2 }],
    });
    said.push(`Landed: ${matches.map(({ key }) => key).join(', ')}`);

    await s3.copyPrefix({ source: at('in/'), destination: at('archive/') });
    await s3.transformObject({
      source: at('in/people.csv'),
      destination: at('out/jane.csv'),
      select,
      function: 'upper',
    });
    said.push(`Selected: ${(await s3.readObject({ source: at('out/jane.csv') })).text?.trim()}`);

    said.push(`Deleted: ${(await s3.deleteObjects({ prefix: at('in/') })).objectCount} objects`);
    const [{ prefixes }, { objectCount }] = await Promise.all([
      s3.listPrefixes({ prefix: at('') }),
      s3.listObjects({ prefix: at('') }),
    ]);
    return [...said, `Left: ${objectCount} objects in ${prefixes.map(({ key }) => key).join(', ')}`];
  } finally {
    await CancellationScope.nonCancellable(() => s3.deleteBucket({ bucket, force: true }));
  }
}
