import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import type { STSClientConfig } from '@aws-sdk/client-sts';
import { toMs } from '../operations/duration.js';
import type { AwsConnection } from './aws-schema.js';
import { readTextFile } from './config.js';
import type { Secrets } from './secrets.js';

const MAX_SOCKETS = 256;

/** The part of an SDK client's config that every AWS service shares. */
export type AwsClientSettings = Pick<STSClientConfig, 'credentials' | 'requestHandler'> & {
  region?: string | undefined;
  profile?: string | undefined;
  endpoint?: string | undefined;
};

export async function agentsFor(
  aws: Pick<AwsConnection, 'caBundle' | 'verifyTls' | 'proxy'>,
  secrets: Secrets,
): Promise<Record<string, HttpAgent>> {
  const { caBundle } = aws;
  const pool = { keepAlive: true, maxSockets: MAX_SOCKETS };
  const tls = { rejectUnauthorized: aws.verifyTls, ...(caBundle && { ca: await readTextFile(caBundle) }) };
  if (!aws.proxy) return { httpAgent: new HttpAgent(pool), httpsAgent: new HttpsAgent({ ...pool, ...tls }) };

  const { HttpsProxyAgent } = await import('https-proxy-agent');
  const tunnel = new HttpsProxyAgent(await secrets.resolve(aws.proxy), { ...pool, ...tls });
  // The constructor's options reach only the hop to the proxy; these reach the service.
  Object.assign(tunnel.options, tls);
  return { httpAgent: tunnel, httpsAgent: tunnel };
}

export async function awsClientSettings(aws: AwsConnection, secrets: Secrets): Promise<AwsClientSettings> {
  const { region, profile, endpoint, accessKeyId, secretAccessKey, sessionToken, roleArn, externalId } = aws;
  const settings: AwsClientSettings = {
    // The JS SDK alone ignores AWS_DEFAULT_REGION, which the AWS CLI and boto3 read.
    region: region ?? (profile ? undefined : process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined),
    profile,
    endpoint,
    requestHandler: {
      ...(await agentsFor({ ...aws, caBundle: aws.caBundle ?? process.env.AWS_CA_BUNDLE }, secrets)),
      connectionTimeout: toMs(aws.connectTimeout),
      socketTimeout: toMs(aws.readTimeout),
    },
  };
  if (accessKeyId && secretAccessKey) {
    settings.credentials = {
      accessKeyId: await secrets.resolve(accessKeyId),
      secretAccessKey: await secrets.resolve(secretAccessKey),
      sessionToken: sessionToken && (await secrets.resolve(sessionToken)),
    };
  }
  if (!roleArn) return settings;

  const { fromTemporaryCredentials } = await import('@aws-sdk/credential-providers');
  const { credentials: masterCredentials, ...clientConfig } = settings;
  const ExternalId = externalId && (await secrets.resolve(externalId));
  const params = { RoleArn: roleArn, RoleSessionName: 'drayage', ExternalId };
  return { ...settings, credentials: fromTemporaryCredentials({ masterCredentials, clientConfig, params }) };
}

/** Whether a service (as named in `AWS_ENDPOINT_URL_<service>`) is reached somewhere other than at AWS's own address. */
export function hasOwnEndpoint(aws: AwsConnection, service: string): boolean {
  return Boolean(aws.endpoint || process.env[`AWS_ENDPOINT_URL_${service}`] || process.env.AWS_ENDPOINT_URL);
}
