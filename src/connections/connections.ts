import { DrayageError } from '../operations/errors.js';
import { didYouMean } from '../operations/validate.js';
import { type AwsClientSettings, awsClientSettings } from './aws.js';
import { type AwsConnection, awsConnectionSchema } from './aws-schema.js';
import type { Config, ConnectionConfig } from './config.js';
import { Secrets } from './secrets.js';

type ConnectionOf<Type> = Extract<ConnectionConfig, { type: Type }>;

/** Finds named connections, and keeps one SDK client for each connection and service. */
export class Connections {
  readonly secrets = new Secrets((id) => this.readFromSecretsManager(id));
  private readonly clients = new Map<string, Promise<unknown>>();

  constructor(private readonly config: Config) {}

  /** The named connection. With no name: the one called `default`, if it is of this type. */
  find<Type extends ConnectionConfig['type']>(type: Type, name: string): ConnectionOf<Type>;
  find<Type extends ConnectionConfig['type']>(type: Type, name: string | undefined): ConnectionOf<Type> | undefined;
  find(type: string, name: string | undefined): ConnectionConfig | undefined {
    const { connections } = this.config;
    const found = Object.hasOwn(connections, name ?? 'default') ? connections[name ?? 'default'] : undefined;
    if (found?.type === type) return found;
    if (name === undefined) return undefined;
    throw new DrayageError(
      'ConnectionNotFound',
      found
        ? `Connection "${name}" is of type ${found.type}, and this step needs one of type ${type}.`
        : `The worker's config has no connection "${name}".${didYouMean(name, Object.keys(connections))}`,
    );
  }

  awsConnection(name: string | undefined): AwsConnection {
    return this.find('aws', name) ?? awsConnectionSchema.parse({ type: 'aws' });
  }

  /** Builds a value once for each key. A failed build is tried again by the next caller. */
  cached<Value>(key: string, build: () => Promise<Value>): Promise<Value> {
    if (!this.clients.has(key)) {
      const building = build();
      this.clients.set(key, building);
      building.catch(() => this.clients.delete(key));
    }
    return this.clients.get(key) as Promise<Value>;
  }

  /** An AWS SDK client for the named connection. `service` tells clients of one connection apart. */
  aws<Client>(
    service: string,
    name: string | undefined,
    build: (settings: AwsClientSettings) => Client | Promise<Client>,
  ): Promise<Client> {
    return this.cached(`${service}:${name ?? ''}`, async () =>
      build(await awsClientSettings(this.awsConnection(name), this.secrets)),
    );
  }

  /** The region that the named connection's clients use. */
  async awsRegion(name: string | undefined): Promise<string> {
    const { STSClient } = await import('@aws-sdk/client-sts');
    return (await this.aws('sts', name, (settings) => new STSClient(settings))).config.region();
  }

  /** Makes the next call read its secrets and credentials anew. Calls in flight keep their client. */
  refresh(): void {
    this.clients.clear();
  }

  private async readFromSecretsManager(id: string): Promise<string | undefined> {
    const { GetSecretValueCommand, SecretsManagerClient } = await import('@aws-sdk/client-secrets-manager');
    const client = await this.cached('secrets-manager', async () => {
      const circular = new Secrets(() => {
        throw new DrayageError('InvalidConfig', 'The default connection reads Secrets Manager, so it cannot use it.');
      });
      return new SecretsManagerClient(await awsClientSettings(this.awsConnection(undefined), circular));
    });
    return (await client.send(new GetSecretValueCommand({ SecretId: id }))).SecretString;
  }
}
