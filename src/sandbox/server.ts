import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { DrayageError } from '../operations/errors.js';

export const LOOPBACK = '127.0.0.1';
const SUPERVISOR = fileURLToPath(new URL('../../dist/sandbox/supervisor.js', import.meta.url));
const START_TIMEOUT_MS = 120_000;

export interface Stoppable {
  stop: () => Promise<void>;
}

export async function acceptsConnections(port: number, host = LOOPBACK): Promise<boolean> {
  const socket = connect(port, host);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** Starts a server that never outlives this process, and waits until it is ready. */
export async function startServer(
  command: string,
  args: string[],
  isReady: () => Promise<boolean>,
  env: NodeJS.ProcessEnv = {},
): Promise<Stoppable> {
  // Detached, so that Ctrl-C reaches only us, and runs can clean up before their servers go.
  const child = spawn(process.execPath, [SUPERVISOR, command, ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'pipe'],
    env: { ...process.env, ...env },
  });
  let lastOutput = '';
  child.stderr.on('data', (chunk: Buffer) => (lastOutput = (lastOutput + chunk.toString()).slice(-2000)));
  const exited = once(child, 'exit');
  const stop = async (): Promise<void> => {
    child.stdin.destroy();
    await exited;
  };
  for (const deadline = Date.now() + START_TIMEOUT_MS; !(await isReady()); await sleep(50)) {
    if (child.exitCode === null && Date.now() < deadline) continue;
    await stop();
    throw new DrayageError('ServerFailed', `${command} did not start.\n${lastOutput}`);
  }
  return { stop };
}
