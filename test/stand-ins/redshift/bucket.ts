import { paginateListObjectsV2, S3, type S3ClientConfig } from '@aws-sdk/client-s3';

function split(url: string): { Bucket: string; Key: string } {
  const [, Bucket, Key = ''] = /^s3:\/\/([^/]+)\/([^]*)$/.exec(url) ?? [];
  if (!Bucket) throw new Error(`${url} is not an S3 path`);
  return { Bucket, Key };
}

/** S3, as the warehouse's role sees it. */
export class Buckets {
  private readonly s3: S3;

  constructor(settings: S3ClientConfig) {
    this.s3 = new S3(settings);
  }

  async startingWith(prefix: string): Promise<string[]> {
    const { Bucket, Key: Prefix } = split(prefix);
    const urls: string[] = [];
    for await (const { Contents = [] } of paginateListObjectsV2({ client: this.s3 }, { Bucket, Prefix })) {
      urls.push(...Contents.map(({ Key }) => `s3://${Bucket}/${Key}`));
    }
    return urls;
  }

  async read(url: string): Promise<Buffer> {
    const { Body } = await this.s3.getObject(split(url));
    return Buffer.from((await Body?.transformToByteArray()) ?? []);
  }

  async write(url: string, Body: Buffer | string): Promise<void> {
    await this.s3.putObject({ ...split(url), Body });
  }
}
