import { DescribeExportCommand, ExportTableToPointInTimeCommand } from '@aws-sdk/client-dynamodb';
import { parseLocation } from '../../operations/location.js';
import type { JobStatus } from '../../operations/protocol.js';
import type { ActivityContext } from '../runtime/context.js';
import { dynamoDbClient, explainingDynamoDb, type TableRef } from './client.js';

export interface ExportRequest extends TableRef {
  tableArn: string | undefined;
  folder: string;
  bucketOwner?: string | undefined;
  format: 'DYNAMODB_JSON' | 'ION';
  time?: string | undefined;
}

interface ExportHandle extends TableRef {
  exportArn: string;
}

export interface ExportStatus extends JobStatus {
  exportArn: string;
  items: number;
  /** The key of its summary manifest. */
  manifest?: string | undefined;
  failure: string;
}

export async function startExport(
  request: ExportRequest & { token: string },
  context: ActivityContext,
): Promise<ExportHandle> {
  const { table, connection, time } = request;
  const { bucket, key } = parseLocation(request.folder);
  const command = new ExportTableToPointInTimeCommand({
    ClientToken: request.token,
    TableArn: request.tableArn,
    S3Bucket: bucket,
    // DynamoDB adds the slash itself.
    S3Prefix: key.replace(/\/$/, '') || undefined,
    S3BucketOwner: request.bucketOwner,
    ExportFormat: request.format,
    ExportTime: time === undefined ? undefined : new Date(time),
  });
  const client = await dynamoDbClient(request, context);
  const { ExportDescription } = await client.send(command, { abortSignal: context.signal }).catch(
    explainingDynamoDb(`export table ${table}`, {
      PointInTimeRecoveryUnavailableException: [
        'RecoveryOff',
        'point-in-time recovery is off. Switch it on, or leave out `pointInTime` to scan.',
      ],
      InvalidExportTimeException: ['InvalidRequest', `${time} is outside its recovery window.`],
      TableNotFoundException: ['TableNotFound', 'it does not exist.'],
    }),
  );
  return { table, connection, exportArn: ExportDescription?.ExportArn ?? '' };
}

export async function describeExport(handle: ExportHandle, context: ActivityContext): Promise<ExportStatus> {
  const client = await dynamoDbClient(handle, context);
  const { ExportDescription: job = {} } = await client
    .send(new DescribeExportCommand({ ExportArn: handle.exportArn }))
    .catch(explainingDynamoDb(`look up the export of ${handle.table}`));
  return {
    ended: job.ExportStatus !== 'IN_PROGRESS',
    succeeded: job.ExportStatus === 'COMPLETED',
    exportArn: handle.exportArn,
    items: job.ItemCount ?? 0,
    manifest: job.ExportManifest,
    failure: `${job.FailureCode}: ${job.FailureMessage}`,
  };
}
