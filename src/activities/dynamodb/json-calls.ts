// The SDK's middleware and its walk over each attribute cost three times what the rest of a write does. So the two
// hot calls send JSON text themselves, with the SDK's endpoint, credentials, signer and connections.
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { DescribeTableCommand, type DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { httpStatus } from '../../connections/aws-errors.js';
import { isThrottling } from './client.js';

const ATTEMPTS = 4;

type Signer = Awaited<ReturnType<DynamoDBClient['config']['signer']>>;
type HttpRequest = Awaited<ReturnType<Signer['sign']>>;

export type JsonCall = <Answer>(action: 'BatchWriteItem' | 'Scan', body: string) => Promise<Answer>;

/** The request that the SDK would send about this table. It is caught before it is signed, and never leaves. */
async function requestAbout(client: DynamoDBClient, table: string): Promise<HttpRequest> {
  const command = new DescribeTableCommand({ TableName: table });
  let caught: unknown;
  command.middlewareStack.add(
    () => (args) => {
      caught = args.request;
      return Promise.resolve({ output: { $metadata: {} }, response: {} });
    },
    { step: 'finalizeRequest', priority: 'high' },
  );
  await client.send(command);
  return caught as HttpRequest;
}

// `stream/consumers` takes several promises a chunk, which shows at this rate.
function readAll(body: Readable): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    body.on('data', (chunk: Buffer) => chunks.push(chunk));
    body.on('error', reject).on('end', () => resolve(Buffer.concat(chunks).toString()));
  });
}

/** An error shaped like the SDK's. A proxy's answer may not be JSON. */
function errorOf(httpStatusCode: number, text: string): Error {
  const said = (text.startsWith('{') ? JSON.parse(text) : {}) as {
    __type?: string;
    message?: string;
    Message?: string;
  };
  const error = new Error(said.message ?? said.Message ?? `DynamoDB answered ${httpStatusCode}.`);
  return Object.assign(error, { name: said.__type?.split('#').at(-1) ?? 'Unknown', $metadata: { httpStatusCode } });
}

export async function jsonCalls(client: DynamoDBClient, table: string): Promise<JsonCall> {
  const [template, signer] = await Promise.all([requestAbout(client, table), client.config.signer()]);
  const { host = template.hostname, 'content-type': contentType = '' } = template.headers;

  const once = async (action: string, body: Buffer): Promise<unknown> => {
    const target = `DynamoDB_20120810.${action}`;
    const headers = { host, 'content-type': contentType, 'content-length': `${body.length}`, 'x-amz-target': target };
    const signingDate = new Date(Date.now() + client.config.systemClockOffset);
    const signed = await signer.sign({ ...template, headers, body }, { signingDate });
    const { response } = await client.config.requestHandler.handle(signed);
    const { statusCode, body: stream } = response as { statusCode: number; body: Readable };
    const text = await readAll(stream);
    if (statusCode !== 200) throw errorOf(statusCode, text);
    return JSON.parse(text);
  };

  return async <Answer>(action: string, text: string): Promise<Answer> => {
    const body = Buffer.from(text);
    for (let attempt = 1; ; attempt++) {
      try {
        return (await once(action, body)) as Answer;
      } catch (error) {
        // The table writer has its own answer to throttling.
        const passing = (httpStatus(error) ?? 500) >= 500 || (action === 'Scan' && isThrottling(error));
        if (!passing || attempt === ATTEMPTS) throw error;
        await sleep(Math.random() * 50 * 2 ** attempt);
      }
    }
  };
}
