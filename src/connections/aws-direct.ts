// The SDK's middleware costs twice what the rest of a small call does. So the hottest calls take a request that the SDK
// has built as their pattern, and send their own with its credentials, signer and connections.
import type { Readable } from 'node:stream';
import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';

type Config = Pick<DynamoDBClient['config'], 'signer' | 'requestHandler' | 'systemClockOffset'>;
export type HttpRequest = Awaited<ReturnType<Awaited<ReturnType<Config['signer']>>['sign']>>;

type Catcher = () => (args: { request: unknown }) => Promise<never>;

interface Interceptable {
  middlewareStack: { add(middleware: Catcher, place: { step: 'finalizeRequest'; priority: 'high' }): void };
}

/** The request that `send` would make of `command`. It is caught before it is signed, and never leaves. */
export function requestOf<Command extends Interceptable>(
  command: Command,
  send: (command: Command) => Promise<unknown>,
): Promise<HttpRequest> {
  return new Promise((resolve, reject) => {
    const catcher: Catcher = () => (args) => {
      resolve(args.request as HttpRequest);
      return Promise.reject(new Error('The request was only a pattern.'));
    };
    command.middlewareStack.add(catcher, { step: 'finalizeRequest', priority: 'high' });
    send(command).catch(reject);
  });
}

// `stream/consumers` takes several promises a chunk, which shows at this rate.
function readAll(body: Readable): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    body.on('data', (chunk: Buffer) => chunks.push(chunk));
    body.on('error', reject).on('end', () => resolve(Buffer.concat(chunks).toString()));
  });
}

export type DirectSend = (request: HttpRequest) => Promise<{ status: number; text: string }>;

/** Signs and sends a request once. */
export async function directSender(config: Config, options?: { abortSignal: AbortSignal }): Promise<DirectSend> {
  const signer = await config.signer();
  return async (request) => {
    const signed = await signer.sign(request, { signingDate: new Date(Date.now() + config.systemClockOffset) });
    const { response } = await config.requestHandler.handle(signed, options);
    const { statusCode, body } = response as { statusCode: number; body: Readable };
    return { status: statusCode, text: await readAll(body) };
  };
}
