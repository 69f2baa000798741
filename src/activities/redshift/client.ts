import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { RedshiftData } from '@aws-sdk/client-redshift-data';
import type { RedshiftTarget } from '../../operations/redshift-fields.js';
import type { ActivityContext } from '../runtime/context.js';
import { warehouseOf } from './warehouse.js';

// A quote inside a JSON string has a backslash before it, so this never matches a cell's text.
const LONG_CELL = /\{\s*"longValue"\s*:\s*(-?\d{16,})\s*\}/g;

/** The SDK would round a BIGINT beyond 2^53, so such cells become text before it parses them. */
function keepLongDigits(client: RedshiftData): void {
  const asText = (cell: string, digits: string): string =>
    Number.isSafeInteger(Number(digits)) ? cell : `{"stringValue":"${digits}"}`;
  client.middlewareStack.add(
    (next, { commandName }) =>
      async (request) => {
        const answer = await next(request);
        if (commandName !== 'GetStatementResultCommand') return answer;
        const response = answer.response as { body: Readable | Uint8Array };
        response.body = Buffer.from((await text(response.body as Readable)).replace(LONG_CELL, asText));
        return answer;
      },
    { step: 'deserialize', priority: 'low' },
  );
}

export function redshiftClient(target: RedshiftTarget, context: ActivityContext): Promise<RedshiftData> {
  const { aws, region, endpoint } = warehouseOf(target, context);
  return context.connections.aws(`redshift-data ${region} ${endpoint}`, aws, async (settings) => {
    const sdk = await import('@aws-sdk/client-redshift-data');
    const client = new sdk.RedshiftData({
      ...settings,
      region: region ?? settings.region,
      endpoint: endpoint ?? settings.endpoint,
    });
    keepLongDigits(client);
    return client;
  });
}
