// Items travel as DynamoDB's own JSON text. That keeps every value exact, and skips the SDK's walk over each
// attribute, which costs more than the rest of a request. The SDK still signs, retries and reads errors.
import type { Readable } from 'node:stream';
import { BatchWriteItemCommand, DynamoDBClient, ScanCommand } from '@aws-sdk/client-dynamodb';
import type { ActivityContext } from '../runtime/context.js';
import type { TableRef } from './client.js';

/** An item as the wire has it: numbers are text and binary is base64. */
export type RawItem = Record<string, Record<string, unknown>>;

export interface ScanPage {
  Items?: RawItem[];
  LastEvaluatedKey?: RawItem;
  ConsumedCapacity?: { CapacityUnits?: number };
}

export interface Wire {
  scan(request: object): Promise<ScanPage>;
  /** Puts up to 25 items, and returns those that DynamoDB left unprocessed. */
  put(items: string[]): Promise<string[]>;
}

/** The fields of a scan for one of `segments` shares of a table. */
export function segmentOf(segment: number, segments: number): object {
  return segments > 1 ? { Segment: segment, TotalSegments: segments } : {};
}

const EXCHANGE = Symbol('exchange');

interface Exchange {
  body: string;
  answer?: unknown;
}

const exchangeOf = (input: object): Exchange => (input as { [EXCHANGE]: Exchange })[EXCHANGE];

function readAll(body: Readable): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    body.on('data', (chunk: Buffer) => chunks.push(chunk));
    body.on('error', reject).on('end', () => resolve(Buffer.concat(chunks).toString()));
  });
}

function passTextThrough(client: DynamoDBClient): DynamoDBClient {
  client.middlewareStack.add(
    (next) => (args) => {
      (args.request as { body: unknown }).body = Buffer.from(exchangeOf(args.input).body);
      return next(args);
    },
    { step: 'build', priority: 'high' },
  );
  client.middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      const response = result.response as { statusCode: number; body: unknown };
      if (response.statusCode !== 200) return result;
      exchangeOf(args.input).answer = JSON.parse(await readAll(response.body as Readable));
      response.body = new Uint8Array();
      return result;
    },
    { step: 'deserialize', priority: 'low' },
  );
  return client;
}

export async function openWire({ table, connection }: TableRef, { connections }: ActivityContext): Promise<Wire> {
  const client = await connections.aws('dynamodb-wire', connection, (settings) => {
    return passTextThrough(new DynamoDBClient({ ...settings, cacheMiddleware: true }));
  });
  const putsStart = `{"RequestItems":{${JSON.stringify(table)}:[{"PutRequest":{"Item":`;
  return {
    async scan(request) {
      const exchange: Exchange = { body: JSON.stringify({ TableName: table, ...request }) };
      await client.send(new ScanCommand(Object.assign({ TableName: table }, { [EXCHANGE]: exchange })));
      return exchange.answer as ScanPage;
    },
    async put(items) {
      const exchange: Exchange = { body: `${putsStart}${items.join('}},{"PutRequest":{"Item":')}}}]}}` };
      await client.send(
        new BatchWriteItemCommand(Object.assign({ RequestItems: { [table]: [] } }, { [EXCHANGE]: exchange })),
      );
      const { UnprocessedItems = {} } = exchange.answer as {
        UnprocessedItems?: Record<string, { PutRequest: { Item: RawItem } }[]>;
      };
      return Object.values(UnprocessedItems)
        .flat()
        .map(({ PutRequest }) => JSON.stringify(PutRequest.Item));
    },
  };
}
