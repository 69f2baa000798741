// A TCP relay that holds back what a client sends, as distance would: `delay.ts PORT UPSTREAM_PORT MILLISECONDS`.
import { connect, createServer } from 'node:net';

const [port, upstreamPort = 0, delayMs] = process.argv.slice(2).map(Number);

createServer({ noDelay: true }, (client) => {
  const upstream = connect({ host: '127.0.0.1', port: upstreamPort, noDelay: true });
  client.on('data', (chunk) => setTimeout(() => upstream.write(chunk), delayMs));
  client.on('close', () => upstream.destroy()).on('error', () => undefined);
  upstream.on('error', () => client.destroy()).pipe(client);
}).listen(port, '127.0.0.1');
