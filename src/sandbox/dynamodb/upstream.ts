import { S3Client } from '@aws-sdk/client-s3';
import { SANDBOX_ACCOUNT, SANDBOX_CREDENTIALS, SANDBOX_REGION } from '../credentials.js';

export class ServiceError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status = 400,
    readonly body: object = {},
  ) {
    super(message);
  }
}

/** DynamoDB actions by name. Requests and answers are the wire's JSON, so times are seconds and binary is base64. */
export type Handlers = Record<string, (input: never, upstream: Upstream) => unknown>;

/** moto, as the caller of one request sees it. */
export class Upstream {
  readonly region: string;

  constructor(
    private readonly url: string,
    private readonly authorization: string,
  ) {
    this.region = authorization.split('/')[2] ?? SANDBOX_REGION;
  }

  tableArn(nameOrArn = ''): string {
    if (nameOrArn.startsWith('arn:')) return nameOrArn;
    return `arn:aws:dynamodb:${this.region}:${SANDBOX_ACCOUNT}:table/${nameOrArn}`;
  }

  s3(): S3Client {
    const { url: endpoint, region } = this;
    return new S3Client({ endpoint, region, credentials: { ...SANDBOX_CREDENTIALS }, forcePathStyle: true });
  }

  async dynamodb<Answer extends object>(action: string, input: object): Promise<Answer> {
    const headers = {
      authorization: this.authorization,
      'content-type': 'application/x-amz-json-1.0',
      'x-amz-target': `DynamoDB_20120810.${action}`,
    };
    const response = await fetch(this.url, { method: 'POST', headers, body: JSON.stringify(input) });
    if (response.status >= 500) throw new ServiceError('InternalServerError', await response.text(), 500);
    const body = (await response.json()) as Answer & { __type?: string; message?: string };
    if (response.ok) return body;
    throw new ServiceError(body.__type?.split('#').at(-1) ?? 'Unknown', body.message ?? '', response.status, body);
  }
}
