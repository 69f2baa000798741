import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import getPort from 'get-port';
import { SANDBOX_CREDENTIALS, SANDBOX_REGION } from '../../src/sandbox/credentials.js';
import { installProgram } from '../../src/sandbox/programs.js';
import { LOOPBACK, startServer } from '../../src/sandbox/server.js';

/** An empty MinIO on loopback that takes the sandbox's credentials. The benchmarks use it too. */
export async function launchMinio(parent = tmpdir()): Promise<{ url: string; s3: S3; stop: () => Promise<void> }> {
  const command = await installProgram({
    command: 'minio',
    conda: ['minio-server'],
    advice: 'It needs micromamba or conda.',
  });
  const folder = await mkdtemp(join(parent, 'drayage-minio-'));
  const address = `${LOOPBACK}:${await getPort({ host: LOOPBACK })}`;
  const url = `http://${address}`;
  const isReady = (): Promise<boolean> =>
    fetch(`${url}/minio/health/cluster`).then(
      ({ ok }) => ok,
      () => false,
    );
  const server = await startServer(command, ['server', folder, '--quiet', '--address', address], isReady, {
    MINIO_ROOT_USER: SANDBOX_CREDENTIALS.accessKeyId,
    MINIO_ROOT_PASSWORD: SANDBOX_CREDENTIALS.secretAccessKey,
    MINIO_UPDATE: 'off',
    MINIO_BROWSER: 'off',
  });
  const credentials = { ...SANDBOX_CREDENTIALS };
  return {
    url,
    s3: new S3({ endpoint: url, region: SANDBOX_REGION, credentials, forcePathStyle: true }),
    async stop() {
      await server.stop();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
