import { awsError, jsonAnswer, LOST } from '../support/proxy.js';

const FAULTS_PER_RUN = 5;

const xmlError = (code, status) => ({
  status,
  headers: {},
  body: `<Error><Code>${code}</Code><Message>injected</Message></Error>`,
});
const googleError = (code) =>
  jsonAnswer({ error: { code, message: 'injected', errors: [{ reason: 'backendError' }] } }, code);

/** How each protocol says it. Google's stand-ins take no credentials, so none can expire. */
const REFUSALS = {
  throttling: { json: awsError('ThrottlingException'), s3: xmlError('SlowDown', 503), other: googleError(429) },
  '5xx': { json: awsError('InternalServerError', 500), s3: xmlError('InternalError', 500), other: googleError(503) },
  'expired credentials': { json: awsError('ExpiredTokenException'), s3: xmlError('ExpiredToken', 400) },
};

export const serviceOf = ({ headers }) => /\/([\w-]+)\/aws4_request/.exec(headers.authorization ?? '')?.[1];

/** A proxy rule for the calls of one run: some are refused, and some lose their reply after the service has acted. */
export function serviceFaults(random, count) {
  let left = FAULTS_PER_RUN;
  return async (call) => {
    const changes =
      /^(Import|Start|Export|Create|Execute|BatchExecute)/.test(call.action) || (!call.action && call.method !== 'GET');
    if (left === 0 || !random.chance(changes ? 0.5 : 0.12)) return undefined;
    const kind = random.pick([
      ...Object.keys(REFUSALS),
      'lost reply',
      ...(changes ? ['lost reply', 'lost reply'] : []),
    ]);
    const service = serviceOf(call);
    const refusal = REFUSALS[kind]?.[service === 's3' ? 's3' : service ? 'json' : 'other'];
    left--;
    count(refusal ? kind : 'lost reply');
    if (refusal) return refusal;
    await call.forward();
    return LOST;
  };
}

/** A refusal for good, from a service careless enough to quote the request's credentials. */
export function refusalEchoing(call) {
  const message = `Refused ${call.url.replaceAll('&', ' ')} with ${call.headers['x-amz-security-token']}`;
  if (serviceOf(call) === 's3')
    return { status: 403, headers: {}, body: `<Error><Code>AccessDenied</Code><Message>${message}</Message></Error>` };
  return jsonAnswer({ __type: 'AccessDeniedException', message, error: { code: 403, message } }, 403);
}
