import { once } from 'node:events';
import { createServer } from 'node:http';
import type { NativeConnection, Worker } from '@temporalio/worker';

const TEMPORAL_TIMEOUT_MS = 2000;

/**
 * `/healthz` says that the process works; `/readyz` that it takes tasks and Temporal answers.
 * Returns the function that stops serving them.
 */
export async function serveHealth(
  address: string,
  workers: Worker[],
  connection: NativeConnection,
): Promise<() => void> {
  const askTemporal = (): Promise<unknown> =>
    connection.withAbortSignal(AbortSignal.timeout(TEMPORAL_TIMEOUT_MS), () =>
      connection.workflowService.getSystemInfo({}),
    );
  const checks: Record<string, () => Promise<boolean>> = {
    '/healthz': async () => workers.every((worker) => worker.getState() !== 'FAILED'),
    '/readyz': async () => workers.every((worker) => worker.getState() === 'RUNNING') && Boolean(await askTemporal()),
  };
  const server = createServer(({ url = '' }, response) => {
    const check = checks[url];
    if (!check) return void response.writeHead(404).end();
    void check()
      .catch(() => false)
      .then((well) => response.writeHead(well ? 200 : 503).end());
  });
  const { hostname, port } = new URL(`tcp://${address}`);
  await once(server.listen(Number(port), hostname.replace(/^\[|]$/g, '')), 'listening');
  return () => server.close().closeAllConnections();
}
