import type { BigQuery, BigQueryOptions } from '@google-cloud/bigquery';
import type { Storage } from '@google-cloud/storage';
import type { PassThroughClient } from 'google-auth-library';
import { DrayageError } from '../operations/errors.js';
import type { Connections } from './connections.js';
import type { GoogleConnection } from './google-schema.js';

type Key = NonNullable<BigQueryOptions['credentials']> & { project_id?: string };

function googleConnection(connections: Connections, name: string | undefined): GoogleConnection {
  return connections.find('google', name) ?? { type: 'google' };
}

async function credentialsOf({ credentials }: GoogleConnection, { secrets }: Connections): Promise<Key | undefined> {
  if (!credentials) return undefined;
  const text = await secrets.resolve(credentials);
  try {
    return JSON.parse(text) as Key;
  } catch {
    // The parser's own message would quote the key.
    throw new DrayageError('InvalidConfig', "A google connection's `credentials` must be the JSON of a key file.");
  }
}

/** Without this, the clients look for real credentials, and send them, even when they talk to an emulator. */
async function noCredentials(): Promise<PassThroughClient> {
  return new (await import('google-auth-library')).PassThroughClient();
}

export function storageClient(connections: Connections, name: string | undefined): Promise<Storage> {
  return connections.cached(`cloud-storage:${name ?? ''}`, async () => {
    const google = googleConnection(connections, name);
    const sdk = await import('@google-cloud/storage');
    if (!google.storageEmulator && !process.env.STORAGE_EMULATOR_HOST) {
      return new sdk.Storage({ projectId: google.project, credentials: await credentialsOf(google, connections) });
    }
    const projectId = google.project ?? process.env.GOOGLE_CLOUD_PROJECT ?? 'emulator';
    return new sdk.Storage({ projectId, apiEndpoint: google.storageEmulator, authClient: await noCredentials() });
  });
}

export function bigQueryClient(connections: Connections, name: string | undefined): Promise<BigQuery> {
  return connections.cached(`bigquery:${name ?? ''}`, async () => {
    const google = googleConnection(connections, name);
    const sdk = await import('@google-cloud/bigquery');
    if (!google.bigQueryEmulator && !process.env.BIGQUERY_EMULATOR_HOST) {
      const credentials = await credentialsOf(google, connections);
      const client = new sdk.BigQuery({ projectId: google.project ?? credentials?.project_id, credentials });
      client.projectId = await client.getProjectId();
      return client;
    }
    const projectId = google.project ?? process.env.GOOGLE_CLOUD_PROJECT;
    if (!projectId) {
      throw new DrayageError('InvalidConfig', "An emulator needs the connection's `project`, or GOOGLE_CLOUD_PROJECT.");
    }
    return new sdk.BigQuery({ projectId, apiEndpoint: google.bigQueryEmulator, authClient: await noCredentials() });
  });
}
