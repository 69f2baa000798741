import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { execa } from 'execa';
import { atEnd, scratchFolder } from './stack.js';

/** A self-signed certificate for loopback, which can stand for a server, a client and their authority. */
export async function makeCertificate() {
  const folder = await scratchFolder();
  const [certPath, keyPath] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost'.split(' ');
  const extensions = [
    '-addext',
    'subjectAltName=IP:127.0.0.1,DNS:localhost',
    '-addext',
    'basicConstraints=critical,CA:FALSE',
  ];
  await execa('openssl', [...request, ...extensions, '-keyout', keyPath, '-out', certPath]);
  return { certPath, keyPath, cert: await readFile(certPath), key: await readFile(keyPath) };
}

/** Puts TLS before a loopback port, and returns the new port. `onData` sees what clients send. */
export async function terminateTls(port, options, onData = () => {}) {
  const server = createServer(options, (socket) => {
    const onward = connect(port, '127.0.0.1').on('error', () => socket.destroy());
    socket
      .on('data', onData)
      .on('error', () => onward.destroy())
      .pipe(onward)
      .pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close());
  return server.address().port;
}
