// The IAM actions that a worker needs for each operation. The chaos suite holds every call that it sees to these.
import { findOperation, type OperationName } from './catalogue.js';

const s3 = (...actions: string[]): string[] => actions.map((action) => `s3:${action}`);
const dynamodb = (...actions: string[]): string[] => actions.map((action) => `dynamodb:${action}`);

const READ = s3('GetObject', 'ListBucket');
const WRITE = s3('PutObject', 'AbortMultipartUpload');
// A write that must not replace looks first, and a resumed one asks for its parts.
const CAREFUL_WRITE = [...READ, ...WRITE, ...s3('ListMultipartUploadParts')];
const COPY = [...CAREFUL_WRITE, ...s3('GetObjectTagging', 'PutObjectTagging')];
const PURGE = s3(
  'DeleteObject',
  'DeleteObjectVersion',
  'ListBucketVersions',
  'ListBucketMultipartUploads',
  'AbortMultipartUpload',
);
const STAGE = [...READ, ...WRITE, ...PURGE];

const IMPORT = [
  ...STAGE,
  ...COPY,
  ...dynamodb('DescribeTable', 'ImportTable', 'DescribeImport', 'ListImports', 'DeleteTable'),
  // DynamoDB writes an import's log as its caller.
  ...[
    'CreateLogGroup',
    'CreateLogStream',
    'DescribeLogGroups',
    'DescribeLogStreams',
    'PutLogEvents',
    'PutRetentionPolicy',
  ].map((action) => `logs:${action}`),
];

const REDSHIFT = [
  ...[
    'ExecuteStatement',
    'BatchExecuteStatement',
    'DescribeStatement',
    'GetStatementResult',
    'CancelStatement',
    'ListStatements',
  ].map((action) => `redshift-data:${action}`),
  'redshift-serverless:GetCredentials',
  'redshift:GetClusterCredentialsWithIAM',
];

const PERMISSIONS: Partial<Record<string, string[]>> = {
  importToNewTable: IMPORT,
  importToExistingTable: [...IMPORT, ...dynamodb('Scan', 'BatchWriteItem')],
  loadIntoTable: [...READ, ...dynamodb('DescribeTable', 'BatchWriteItem')],
  bulkPutIntoTable: [
    ...STAGE,
    ...dynamodb(
      'DescribeTable',
      'StartBulkPutItems',
      'DescribeBulkOperation',
      'ListBulkOperations',
      'CancelBulkOperation',
    ),
  ],
  exportTable: [...STAGE, ...dynamodb('DescribeTable', 'Scan', 'ExportTableToPointInTime', 'DescribeExport')],
  createTable: dynamodb('DescribeTable', 'CreateTable'),
  deleteTable: dynamodb('DescribeTable', 'DeleteTable'),
  mapFiles: [...STAGE, ...COPY],
  waitForStablePrefix: s3('ListBucket'),
  waitForKeys: READ,
  createBucket: s3('CreateBucket', 'ListBucket'),
  deleteBucket: [...PURGE, ...s3('DeleteBucket', 'ListBucket')],
  getBucketTags: s3('GetBucketTagging'),
  putBucketTags: s3('GetBucketTagging', 'PutBucketTagging'),
  deleteBucketTags: s3('GetBucketTagging', 'PutBucketTagging'),
  createObject: CAREFUL_WRITE,
  readObject: READ,
  copyObject: COPY,
  copyPrefix: COPY,
  deleteObjects: s3('ListBucket', 'DeleteObject'),
  listObjects: s3('ListBucket'),
  listPrefixes: s3('ListBucket'),
  transformObject: CAREFUL_WRITE,
  runProgram: [],
  httpToObject: CAREFUL_WRITE,
  runRedshiftSql: REDSHIFT,
  loadRedshift: [...REDSHIFT, ...STAGE],
  unloadRedshift: [...REDSHIFT, ...STAGE],
  createBigQueryDataset: [],
  loadBigQuery: [],
  runPipeline: [],
  noop: [],
};

/** What an input field adds to its operation's needs, when it is set. */
const FOR_FIELD: Record<string, (operation: string) => string[]> = {
  maxBadRows: () => WRITE,
  createTable: (operation) => (operation === 'loadIntoTable' ? dynamodb('CreateTable') : []),
  allowDelete: () => STAGE,
  manifest: () => CAREFUL_WRITE,
  acl: () => s3('PutObjectAcl'),
  versionId: () => s3('GetObjectVersion', 'GetObjectVersionTagging'),
  tags: (operation) => (operation === 'createTable' ? dynamodb('TagResource') : []),
  dbUser: () => ['redshift:GetClusterCredentials'],
  secretArn: () => ['secretsmanager:GetSecretValue'],
  kmsKeyId: () => ['kms:Decrypt', 'kms:GenerateDataKey'],
};

/** The actions for these operations, where their inputs may set these fields. */
export function permissionsOf(operations: string[], fields: string[] = []): string[] {
  const actions = operations.flatMap((name) => {
    findOperation(name);
    return [PERMISSIONS[name as OperationName] ?? [], ...fields.map((field) => FOR_FIELD[field]?.(name) ?? [])].flat();
  });
  return [...new Set(actions)].sort();
}
