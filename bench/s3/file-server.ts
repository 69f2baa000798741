// Answers /N with N megabytes: `file-server.ts PORT`.
import { createServer } from 'node:http';
import { Readable } from 'node:stream';

const MEGABYTE = Buffer.alloc(2 ** 20, 'drayage');

createServer(({ url = '' }, response) => {
  const megabytes = Number(url.slice(1));
  response.writeHead(200, { 'content-length': megabytes * MEGABYTE.length });
  Readable.from(Array.from({ length: megabytes }, () => MEGABYTE)).pipe(response);
}).listen(Number(process.argv[2]), '127.0.0.1');
