import { createHash } from 'node:crypto';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import type { Config } from './config.js';
import { Connections } from './connections.js';

async function identify(connections: Connections, name: string | undefined): Promise<unknown> {
  const sts = await connections.aws('sts', name, (settings) => new STSClient({ ...settings, maxAttempts: 2 }));
  const { endpoint, profile, roleArn } = connections.awsConnection(name);
  const endpoints = Object.entries(process.env).filter(([variable]) => variable.startsWith('AWS_ENDPOINT_URL'));
  const where = [await sts.config.region(), endpoint, endpoints.map((entry) => entry.join('=')).sort()];
  // A profile can name an endpoint too.
  const how = [profile ?? process.env.AWS_PROFILE, roleArn];
  // A stand-in's keys mean nothing to the real STS, and some stand-ins give all keys one account.
  const askable = !endpoint && endpoints.length === 0;
  const caller = askable ? await sts.send(new GetCallerIdentityCommand({})).catch(() => undefined) : undefined;
  return [where, how, caller?.Account ?? (await sts.config.credentials()).accessKeyId];
}

/** A short name for the AWS accounts, regions and endpoints that a worker with this config would reach. */
export async function awsFingerprint(config: Config): Promise<string> {
  const connections = new Connections(config);
  const names = Object.keys(config.connections).filter((name) => config.connections[name]?.type === 'aws');
  const identities = await Promise.all(
    // A connection that cannot say who it is never matches one that can.
    [undefined, ...names.sort()].map(async (name) => [name, await identify(connections, name).catch(() => 'unknown')]),
  );
  return createHash('sha256').update(JSON.stringify(identities)).digest('hex').slice(0, 16);
}
