import { randomUUID } from 'node:crypto';
import type { BulkOperationStatus, StartBulkPutItemsInput } from '@aws-sdk/client-dynamodb';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { failureOf, fetchObjects, loadObjects, type Tally } from './load-objects.js';
import { type Handlers, ServiceError, type Upstream } from './upstream.js';

const LOWEST_RATE = 1024;

interface BulkPut {
  arn: string;
  request: StartBulkPutItemsInput;
  status: BulkOperationStatus;
  startedAt: number;
  tally: Tally;
  stopping: AbortController;
  failure?: object;
}

function describe({ arn, request, status, startedAt, tally, failure }: BulkPut): object {
  return {
    ...request,
    ...failure,
    BulkOperationArn: arn,
    BulkOperationStatus: status,
    StartTime: startedAt,
    ProcessedItemCount: tally.processed,
    ProcessedInputBytes: tally.bytes,
    FailedItemCount: tally.errors.length,
  };
}

/** StartBulkPutItems and its siblings. It has no per-item conditions, and does not pace its writes. */
export class BulkPuts {
  private readonly all: BulkPut[] = [];

  readonly handlers: Handlers = {
    StartBulkPutItems: async (input: StartBulkPutItemsInput, upstream) => ({
      BulkOperationDescription: describe(await this.start(input, upstream)),
    }),
    DescribeBulkOperation: (input: { BulkOperationArn: string }) => ({
      BulkOperationDescription: describe(this.find(input.BulkOperationArn)),
    }),
    ListBulkOperations: () => ({
      BulkOperationsSummaryList: this.all.map(({ arn, status, startedAt }) => {
        return { BulkOperationArn: arn, BulkOperationStatus: status, StartTime: startedAt };
      }),
    }),
    CancelBulkOperation: ({ BulkOperationArn }: { BulkOperationArn: string }) => {
      const put = this.find(BulkOperationArn);
      if (put.status !== 'IN_PROGRESS') throw new ServiceError('ValidationException', 'The operation is not running.');
      put.status = 'CANCELLING';
      put.stopping.abort();
      return { BulkOperationArn, BulkOperationStatus: put.status };
    },
  };

  private find(arn: string): BulkPut {
    const found = this.all.find((put) => put.arn === arn);
    if (!found) throw new ServiceError('ResourceNotFoundException', 'The bulk operation was not found.');
    return found;
  }

  private async start(request: StartBulkPutItemsInput, upstream: Upstream): Promise<BulkPut> {
    if (!request.OutputS3Configuration?.S3Bucket || (request.MaxWriteRequestUnits ?? LOWEST_RATE) < LOWEST_RATE) {
      throw new ServiceError('ValidationException', `It needs an output bucket, and a rate of ${LOWEST_RATE} or more.`);
    }
    await upstream.dynamodb('DescribeTable', { TableName: request.TableName });
    const earlier = this.all.find((put) => put.request.ClientToken === request.ClientToken);
    if (earlier && JSON.stringify(earlier.request) === JSON.stringify(request)) return earlier;
    if (earlier) throw new ServiceError('IdempotentParameterMismatchException', 'The token has other parameters.');
    const put: BulkPut = {
      arn: upstream.tableArn().replace('table/', `bulk-operation/${randomUUID()}`),
      request,
      status: 'IN_PROGRESS',
      startedAt: Date.now() / 1000,
      tally: { processed: 0, bytes: 0, errors: [] },
      stopping: new AbortController(),
    };
    this.all.unshift(put);
    this.load(put, upstream).then(
      (status) => (put.status = status),
      (error: unknown) => Object.assign(put, { status: 'FAILED', failure: failureOf(error) }),
    );
    return put;
  }

  private async load(
    { request, tally, stopping: { signal } }: BulkPut,
    upstream: Upstream,
  ): Promise<BulkOperationStatus> {
    const { InputS3Configuration: source, OutputS3Configuration: output, TableName: table = '' } = request;
    const settings = { format: source?.InputFormat, compression: source?.InputCompressionType, keyTypes: new Map() };
    const objects = await fetchObjects(source ?? { S3Bucket: '' }, upstream);
    await loadObjects(objects, { ...settings, table, tally, signal }, upstream);
    if (signal.aborted) return 'CANCELLED';
    if (tally.errors.length === 0) return 'COMPLETED';
    const Body = tally.errors.map((error) => `${JSON.stringify(error)}\n`).join('');
    const Key = `${output?.S3KeyPrefix ?? ''}errors.jsonl`;
    await upstream.s3().send(new PutObjectCommand({ Bucket: output?.S3Bucket, Key, Body }));
    return 'COMPLETED_WITH_ERRORS';
  }
}
