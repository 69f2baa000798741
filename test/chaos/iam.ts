import { serviceOf } from './service-faults.js';

/** The first rule whose method and query key fit names the permission. */
const S3_BUCKET_ACTIONS = [
  ['GET', 'uploads', 'ListBucketMultipartUploads'],
  ['GET', 'versions', 'ListBucketVersions'],
  ['GET', 'tagging', 'GetBucketTagging'],
  ['GET', 'notification', 'GetBucketNotification'],
  ['PUT', 'notification', 'PutBucketNotification'],
  ['GET', 'location', 'GetBucketLocation'],
  ['PUT DELETE', 'tagging', 'PutBucketTagging'],
  ['GET HEAD', '', 'ListBucket'],
  ['PUT', '', 'CreateBucket'],
  ['DELETE', '', 'DeleteBucket'],
];
const S3_OBJECT_ACTIONS = [
  ['GET', 'uploadId', 'ListMultipartUploadParts'],
  ['DELETE', 'uploadId', 'AbortMultipartUpload'],
  ['GET', 'tagging', 'GetObjectTagging'],
  ['GET HEAD', '', 'GetObject'],
  ['PUT POST', '', 'PutObject'],
  ['DELETE', '', 'DeleteObject'],
];

function s3Actions({ method, url, headers, body }) {
  const { pathname, searchParams } = new URL(url, 'http://s3');
  if (searchParams.has('delete')) return [body.includes('<VersionId>') ? 'DeleteObjectVersion' : 'DeleteObject'];
  const rules = /^\/[^/]+\/./.test(pathname) ? S3_OBJECT_ACTIONS : S3_BUCKET_ACTIONS;
  const [, , action] = rules.find(([methods, key]) => methods.includes(method) && (!key || searchParams.has(key)));
  return [action, ...(headers['x-amz-copy-source'] ? ['GetObject'] : [])];
}

function emrAction({ method, url }) {
  if (method === 'GET')
    return /jobruns\/./.test(url) ? 'GetJobRun' : /jobruns/.test(url) ? 'ListJobRuns' : 'GetApplication';
  return method === 'POST' ? 'StartJobRun' : 'CancelJobRun';
}

/** The IAM actions that AWS would ask of an observed call. */
export function iamActions(call) {
  const service = serviceOf(call);
  if (!service) return [];
  const actions = service === 's3' ? s3Actions(call) : [call.action ?? emrAction(call)];
  return actions.map((action) => `${service}:${action}`);
}
