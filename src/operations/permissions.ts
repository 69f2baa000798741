// The IAM actions that a worker needs for each operation. The chaos suite holds every call that it sees to these.
import { findOperation, type OperationName } from './catalogue.js';

const of = (service: string, ...actions: string[]): string[] => actions.map((action) => `${service}:${action}`);
const s3 = of.bind(null, 's3');
const dynamodb = of.bind(null, 'dynamodb');
const glue = of.bind(null, 'glue');

const READ = s3('GetObject', 'ListBucket');
const WRITE = s3('PutObject', 'AbortMultipartUpload');
// A write that must not replace looks first, and a resumed one asks for its parts.
const CAREFUL_WRITE = [...READ, ...WRITE, ...s3('ListMultipartUploadParts')];
const COPY = [...CAREFUL_WRITE, ...s3('GetObjectTagging', 'PutObjectTagging')];
const READ_TAGS = s3('GetBucketTagging', 'ListBucket');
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
  ...of(
    'logs',
    'CreateLogGroup',
    'CreateLogStream',
    'DescribeLogGroups',
    'DescribeLogStreams',
    'PutLogEvents',
    'PutRetentionPolicy',
  ),
];

const REDSHIFT = [
  ...of(
    'redshift-data',
    'ExecuteStatement',
    'BatchExecuteStatement',
    'DescribeStatement',
    'GetStatementResult',
    'CancelStatement',
    'ListStatements',
  ),
  'redshift-serverless:GetCredentials',
  'redshift:GetClusterCredentialsWithIAM',
];

const NOTIFY = s3('GetBucketNotification', 'PutBucketNotification');
const DEFINE_JOB = [...glue('CreateJob', 'UpdateJob'), ...s3('GetObject', 'PutObject'), 'iam:PassRole'];
const FEED_WORKFLOW = [
  ...NOTIFY,
  ...of('events', 'PutRule', 'PutTargets', 'RemoveTargets', 'DeleteRule'),
  'iam:PassRole',
];

const PERMISSIONS: Record<OperationName, string[]> = {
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
  getBucketTags: READ_TAGS,
  putBucketTags: [...READ_TAGS, ...s3('PutBucketTagging')],
  deleteBucketTags: [...READ_TAGS, ...s3('PutBucketTagging')],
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
  runGlueJob: glue('GetJob', 'GetJobRuns', 'StartJobRun', 'GetJobRun', 'BatchStopJobRun'),
  createGlueWorkflow: glue(
    'GetJob',
    'GetWorkflow',
    'CreateWorkflow',
    'UpdateWorkflow',
    'GetTriggers',
    'CreateTrigger',
    'UpdateTrigger',
    'DeleteTrigger',
  ),
  runGlueWorkflow: glue('GetWorkflowRuns', 'StartWorkflowRun', 'GetWorkflowRun', 'StopWorkflowRun'),
  // Athena reads the tables and writes the result as its caller.
  runAthenaQuery: [
    ...of('athena', 'StartQueryExecution', 'GetQueryExecution', 'GetQueryResults', 'StopQueryExecution'),
    ...glue('GetDatabase', 'GetTable', 'GetPartitions'),
    ...CAREFUL_WRITE,
    ...s3('GetBucketLocation'),
  ],
  runEmrServerlessJob: [
    ...of('emr-serverless', 'GetApplication', 'StartJobRun', 'GetJobRun', 'ListJobRuns', 'CancelJobRun'),
    'iam:PassRole',
  ],
  setUpTriggerQueue: [
    ...NOTIFY,
    ...of('sqs', 'GetQueueUrl', 'GetQueueAttributes', 'CreateQueue', 'SetQueueAttributes'),
  ],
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
  script: () => DEFINE_JOB,
  scriptText: () => DEFINE_JOB,
  event: (operation) => (operation === 'createGlueWorkflow' ? FEED_WORKFLOW : []),
  dbUser: () => ['redshift:GetClusterCredentials'],
  secretArn: () => ['secretsmanager:GetSecretValue'],
  kmsKeyId: () => ['kms:Decrypt', 'kms:GenerateDataKey'],
};

/** The actions for these operations, where their inputs may set these fields. */
export function permissionsOf(operations: string[], fields: string[] = []): string[] {
  const actions = operations.flatMap((name) => {
    findOperation(name);
    return [PERMISSIONS[name as OperationName], ...fields.map((field) => FOR_FIELD[field]?.(name) ?? [])].flat();
  });
  return [...new Set(actions)].sort();
}
