import { createHash } from 'node:crypto';
import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { createActivities } from '../../src/activities/index.js';
import { stack, unique } from '../support/stack.js';

export const MB = 2 ** 20;
export const ODD_KEYS = [
  'a b+c%20d#e?f.txt',
  'weather-2024-01-01T00:00:00+00:00.json',
  'café/é😀.txt',
  "it's (1) & <2>.csv",
];
/** MinIO refuses these. */
export const PATH_LIKE_KEYS = ['a//b', 'a/../b', '../up', './here', '/lead'];

export function connectionTo(endpoint) {
  const { accessKeyId, secretAccessKey } = stack.aws.credentials;
  return { endpoint, region: stack.aws.region, accessKeyId, secretAccessKey };
}

/** Runs operations as activities in this process, as a user's own worker would. `info` can make one a retry. */
export function activityRunner({ endpoint = stack.aws.endpoint, config = {}, ...registered } = {}) {
  const connections = { default: connectionTo(endpoint), ...config.connections };
  const activities = createActivities({ ...registered, config: { ...config, connections } });
  return (name, input, info = {}) => {
    const environment = new MockActivityEnvironment(
      { activityId: unique('activity'), heartbeatDetails: undefined, ...info },
      { logger: new DefaultLogger('ERROR') },
    );
    return Object.assign(environment.run(activities[`drayage.${name}`], input), { environment });
  };
}

export function s3Error(code, status = 403) {
  const body = `<Error><Code>${code}</Code><Message>injected ${code}</Message></Error>`;
  return { status, headers: { 'content-type': 'application/xml' }, body };
}

export async function openUploads(s3, Bucket) {
  return ((await s3.listMultipartUploads({ Bucket })).Uploads ?? []).map(({ Key }) => Key);
}

export async function md5Of(chunks) {
  const hash = createHash('md5');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

/** Everything in a run's history, with its payloads decoded. */
export async function historyText(drayage, run) {
  const history = await drayage.temporal.workflow.getHandle(run.id).fetchHistory();
  const texts = [];
  const walk = (value) => {
    if (value instanceof Uint8Array) texts.push(Buffer.from(value).toString());
    else if (value && typeof value === 'object') Object.values(value).forEach(walk);
    else texts.push(String(value));
  };
  walk(history);
  return texts.join('\n');
}
