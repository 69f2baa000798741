import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface VirtualBucket {
  url: string;
  keyOf: (index: number) => string;
  /** The indexes of keys to leave out of listings. */
  deleted: Set<number>;
  listingsBegun: number;
  copies: number;
  stop: () => void;
}

/**
 * An S3 endpoint on which the bucket `virtual` has `size` one-row CSVs under `in/` without storing them.
 * Other buckets are `upstream`'s. The benchmarks use it too.
 */
export async function startVirtualBucket(size: number, upstream: string): Promise<VirtualBucket> {
  const keyOf = (index: number): string => `in/${'long-name-'.repeat(8)}${String(index).padStart(8, '0')}.csv`;
  const server = createServer((request, response) => {
    const { url: path = '', method, headers } = request;
    if (!path.startsWith('/virtual')) {
      const forwarded = httpRequest(upstream, { path, method, headers }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
      });
      request.pipe(forwarded.on('error', () => response.destroy()));
      return;
    }
    if (headers['x-amz-copy-source']) {
      bucket.copies++;
      return void response.end('<CopyObjectResult><ETag>"e"</ETag></CopyObjectResult>');
    }
    const object = /^\/virtual\/[^?]*(\d{8})\.csv/.exec(path);
    if (object) return void response.end(`id\n${object[1]}\n`);
    const query = new URL(path, upstream).searchParams;
    const after = /(\d{8})\.csv$/.exec(query.get('start-after') ?? '')?.[1];
    const from = Number(query.get('continuation-token') ?? (after === undefined ? 0 : Number(after) + 1));
    const to = Math.min(size, from + 1000);
    if (from === 0) bucket.listingsBegun++;
    const contents = Array.from({ length: to - from }, (_, at) => from + at)
      .filter((index) => !bucket.deleted.has(index))
      .map((index) => `<Contents><Key>${keyOf(index)}</Key><ETag>"e"</ETag><Size>12</Size></Contents>`);
    const more = `<IsTruncated>${to < size}</IsTruncated><NextContinuationToken>${to}</NextContinuationToken>`;
    response.end(`<ListBucketResult>${more}${contents.join('')}</ListBucketResult>`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const bucket: VirtualBucket = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    keyOf,
    deleted: new Set(),
    listingsBegun: 0,
    copies: 0,
    stop: () => server.close().closeAllConnections(),
  };
  return bucket;
}
