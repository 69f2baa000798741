// The two hot calls send JSON text themselves, which also spares the SDK's walk over each attribute.
import { setTimeout as sleep } from 'node:timers/promises';
import { DescribeTableCommand, type DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { directSender, requestOf } from '../../connections/aws-direct.js';
import { httpStatus } from '../../connections/aws-errors.js';
import { isThrottling } from './client.js';

const ATTEMPTS = 4;

export type JsonCall = <Answer>(action: 'BatchWriteItem' | 'Scan', body: string) => Promise<Answer>;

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
  const [template, send] = await Promise.all([
    requestOf(new DescribeTableCommand({ TableName: table }), (command) => client.send(command)),
    directSender(client.config),
  ]);
  const { host = template.hostname, 'content-type': contentType = '' } = template.headers;

  const once = async (action: string, body: Buffer): Promise<unknown> => {
    const target = `DynamoDB_20120810.${action}`;
    const headers = { host, 'content-type': contentType, 'content-length': `${body.length}`, 'x-amz-target': target };
    const { status, text } = await send({ ...template, headers, body });
    if (status !== 200) throw errorOf(status, text);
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
