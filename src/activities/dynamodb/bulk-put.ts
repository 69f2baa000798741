import {
  CancelBulkOperationCommand,
  DescribeBulkOperationCommand,
  paginateListBulkOperations,
  StartBulkPutItemsCommand,
} from '@aws-sdk/client-dynamodb';
import { ignoring } from '../../connections/aws-errors.js';
import { parseLocation } from '../../operations/location.js';
import type { CleanupStatus, JobStatus } from '../../operations/protocol.js';
import type { ActivityContext } from '../runtime/context.js';
import { dynamoDbClient, explainingDynamoDb, type TableRef } from './client.js';

export interface BulkPutRequest extends TableRef {
  /** Folder URLs: gzipped DynamoDB JSON in, DynamoDB's error report out. */
  items: string;
  report: string;
  itemCount: number;
  rate?: number | undefined;
  accelerated: boolean;
}

export interface BulkPutHandle extends BulkPutRequest {
  token: string;
  arn?: string | undefined;
}

export interface BulkPutStatus extends JobStatus {
  arn: string;
  status: string;
  processed: number;
  failed: number;
  failure?: string | undefined;
}

export async function startBulkPut(handle: BulkPutHandle, context: ActivityContext): Promise<BulkPutHandle> {
  const [items, report] = [parseLocation(handle.items), parseLocation(handle.report)];
  const command = new StartBulkPutItemsCommand({
    ClientToken: handle.token,
    TableName: handle.table,
    InputS3Configuration: {
      S3Bucket: items.bucket,
      S3KeyPrefix: items.key,
      InputFormat: 'DYNAMODB_JSON',
      InputCompressionType: 'GZIP',
    },
    OutputS3Configuration: { S3Bucket: report.bucket, S3KeyPrefix: report.key, OutputType: ['ERROR'] },
    MaxWriteRequestUnits: handle.rate,
    PerformanceTier: handle.accelerated ? 'ACCELERATED' : 'STANDARD',
  });
  const client = await dynamoDbClient(handle, context);
  const { BulkOperationDescription: started } = await client
    .send(command, { abortSignal: context.signal })
    .catch(explainingDynamoDb(`start the bulk put into ${handle.table}`));
  return { ...handle, arn: started?.BulkOperationArn };
}

export async function describeBulkPut(handle: BulkPutHandle, context: ActivityContext): Promise<BulkPutStatus> {
  const client = await dynamoDbClient(handle, context);
  const { BulkOperationDescription: job = {} } = await client
    .send(new DescribeBulkOperationCommand({ BulkOperationArn: handle.arn }))
    .catch(explainingDynamoDb(`look up the bulk put into ${handle.table}`));
  const {
    BulkOperationStatus: status = 'IN_PROGRESS',
    ProcessedItemCount: processed = 0,
    FailedItemCount: failed = 0,
  } = job;
  return {
    ended: status !== 'IN_PROGRESS' && status !== 'CANCELLING',
    succeeded: status === 'COMPLETED',
    progress: { done: processed - failed, total: handle.itemCount, unit: 'items' },
    arn: job.BulkOperationArn ?? '',
    status,
    processed,
    failed,
    failure: job.FailureCode && `${job.FailureCode}: ${job.FailureMessage}`,
  };
}

/** Finds a bulk put whose start was never answered. Sending the token again would start one if there is none. */
async function findByToken(handle: BulkPutHandle, context: ActivityContext): Promise<string | undefined> {
  const client = await dynamoDbClient(handle, context);
  for await (const { BulkOperationsSummaryList = [] } of paginateListBulkOperations({ client }, {})) {
    for (const { BulkOperationArn, EndTime } of BulkOperationsSummaryList) {
      if (EndTime) continue;
      const { BulkOperationDescription } = await client.send(new DescribeBulkOperationCommand({ BulkOperationArn }));
      if (BulkOperationDescription?.ClientToken === handle.token) return BulkOperationArn;
    }
  }
  return undefined;
}

/** Cancels the bulk put if it is running. As a cleanup it waits for the end, since the job reads staged objects. */
export async function stopBulkPut(handle: BulkPutHandle, context: ActivityContext): Promise<CleanupStatus> {
  const explain = explainingDynamoDb(`cancel the bulk put into ${handle.table}`);
  const arn = handle.arn ?? (await findByToken(handle, context).catch(explain));
  if (!arn) return {};
  const { status, ended } = await describeBulkPut({ ...handle, arn }, context);
  if (status === 'IN_PROGRESS') {
    const client = await dynamoDbClient(handle, context);
    // It may have ended in the meantime.
    await client
      .send(new CancelBulkOperationCommand({ BulkOperationArn: arn }))
      .catch(ignoring('ValidationException'))
      .catch(explain);
  }
  return ended ? {} : { waitingFor: 'the bulk put to stop' };
}
