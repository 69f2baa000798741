// Runs one server, and stops it when standard input closes. That happens even if our parent is killed outright.
import { spawn } from 'node:child_process';

const [command = '', ...args] = process.argv.slice(2);
const server = spawn(command, args, { stdio: ['ignore', 'ignore', 'inherit'] });
server.on('exit', (code) => process.exit(code ?? 1));
// Once the parent is gone, nobody reads the server's complaints.
process.stderr.on('error', () => undefined);
process.stdin.resume().on('close', () => {
  server.kill('SIGTERM');
  setTimeout(() => server.kill('SIGKILL'), 1500);
});
