import { join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import { findProgram, type Program } from './programs.js';
import { acceptsConnections, LOOPBACK, startServer, type Stoppable } from './server.js';

export const MOTO: Program = {
  command: 'moto_server',
  conda: ['moto', 'flask', 'flask-cors'],
  advice: "Install micromamba, or run `pip install 'moto[server]'` and put moto_server on PATH.",
  async fromMakers(folder) {
    await execa('python3', ['-m', 'venv', folder]);
    await execa(join(folder, 'bin', 'pip'), ['install', '--quiet', '--disable-pip-version-check', 'moto[server]']);
  },
};

export interface Endpoint extends Stoppable {
  url: string;
}

export async function startMoto(): Promise<Endpoint> {
  const command = await findProgram(MOTO);
  const port = await getPort({ host: LOOPBACK });
  const server = await startServer(command, ['-H', LOOPBACK, '-p', `${port}`], () => acceptsConnections(port), {
    AWS_EC2_METADATA_DISABLED: 'true',
    // Its SQS queue URLs and its own calls to itself take their port from here.
    MOTO_PORT: `${port}`,
  });
  return { ...server, url: `http://${LOOPBACK}:${port}` };
}
