import { z } from 'zod';
import { defineOperation } from './define.js';
import { tableName } from './dynamodb-table.js';
import { bucketOwner, connection, count, folder, remoteJobFields } from './fields.js';

const SCAN_ONLY = ['filter', 'segments', 'maxReadUnitsPerSecond', 'destinationConnection', 'compression'] as const;

const input = z
  .strictObject({
    table: tableName.describe('The table to export.'),
    destination: folder.describe('The folder to write into.'),
    format: z
      .enum(['dynamodb-json', 'jsonl', 'parquet', 'ion'])
      .default('dynamodb-json')
      .describe('`ion` is for point-in-time exports only; `jsonl` and `parquet` are for scans only.'),
    compression: z.enum(['none', 'gzip']).optional().describe('For the text formats of a scan. Default: none.'),
    replace: z.boolean().default(false).describe('Take the place of an earlier scan export in the folder.'),
    filter: z
      .strictObject({
        expression: z.string().min(1),
        names: z.record(z.string(), z.string()).optional(),
        values: z.record(z.string(), z.record(z.string(), z.unknown())).optional(),
      })
      .optional()
      .describe("`{ expression, names?, values? }`: a scan's filter expression, with values in DynamoDB JSON."),
    segments: z.int().min(1).max(10_000).optional().describe("Parallel scan segments. Default: by the table's size."),
    maxReadUnitsPerSecond: z
      .number()
      .min(1)
      .optional()
      .describe("A cap on the scan. Default: half of the table's read capacity, if it has one."),
    pointInTime: z
      .union([z.boolean(), z.iso.datetime({ offset: true })], 'expected true, or a time such as 2026-01-31T12:00:00Z')
      .default(false)
      .describe(
        "Use DynamoDB's own export instead of a scan: `true` for now, or a time. It needs recovery switched on.",
      ),
    ...remoteJobFields,
    bucketOwner,
    connection,
    destinationConnection: connection.describe('The connection that writes the files, if it is not `connection`.'),
  })
  .superRefine((given, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [field], message });
    if (!given.pointInTime) return given.format === 'ion' ? refuse('format', 'Ion needs `pointInTime`') : undefined;
    if (given.format === 'jsonl' || given.format === 'parquet')
      refuse('format', 'DynamoDB exports its JSON or Ion only');
    if (!given.destination.startsWith('s3://')) refuse('destination', 'DynamoDB exports to S3 only');
    for (const field of SCAN_ONLY) if (given[field] !== undefined) refuse(field, 'is for scans, not `pointInTime`');
  });

export const exportTable = defineOperation({
  kind: 'workflow',
  summary: 'Export a DynamoDB table to files that load back to equal items.',
  input,
  result: z.object({
    itemsWritten: count,
    destination: z.string().describe('The folder to load from.'),
    objectCount: count.optional().describe('Of a scan.'),
    exportArn: z.string().optional().describe('Of a point-in-time export.'),
  }),
  label: ({ table, destination }) => `Export table ${table} to ${destination}`,
});
