// S3's events, in each of their wrappings.
let writes = 0;

export function created(bucket: string, key: string, object = {}) {
  const encoded = encodeURIComponent(key).replaceAll('%20', '+').replaceAll('%2F', '/');
  const sequencer = (++writes).toString(16).padStart(16, '0').toUpperCase();
  const s3 = { bucket: { name: bucket }, object: { key: encoded, size: 1, eTag: 'abc', sequencer, ...object } };
  return { eventSource: 'aws:s3', eventName: 'ObjectCreated:Put', eventTime: '2024-01-01T00:00:00.000Z', s3 };
}

export const direct = (...Records: object[]) => JSON.stringify({ Records });
export const viaSns = (...records: object[]) => JSON.stringify({ Type: 'Notification', Message: direct(...records) });

export function viaEventBridge({ s3: { bucket, object } }: ReturnType<typeof created>) {
  const { eTag: etag, sequencer, ...rest } = object;
  const detail = { bucket, object: { ...rest, etag, sequencer: sequencer.toLowerCase() } };
  return JSON.stringify({ source: 'aws.s3', 'detail-type': 'Object Created', detail });
}
