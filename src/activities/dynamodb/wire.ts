// Items travel as DynamoDB's own JSON, which keeps every value exact.
import type { ActivityContext } from '../runtime/context.js';
import { dynamoDbClient, explainingDynamoDb, type TableRef } from './client.js';
import { jsonCalls } from './json-calls.js';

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

interface PutAnswer {
  UnprocessedItems?: Record<string, { PutRequest: { Item: RawItem } }[]>;
}

export async function openWire(ref: TableRef, context: ActivityContext): Promise<Wire> {
  const { table } = ref;
  const call = await jsonCalls(await dynamoDbClient(ref, context), table).catch(
    explainingDynamoDb(`reach table ${table}`),
  );
  const putsStart = `{"RequestItems":{${JSON.stringify(table)}:[{"PutRequest":{"Item":`;
  return {
    scan(request) {
      const body = JSON.stringify({ TableName: table, ...request });
      return call<ScanPage>('Scan', body).catch(explainingDynamoDb(`scan table ${table}`));
    },
    async put(items) {
      const body = `${putsStart}${items.join('}},{"PutRequest":{"Item":')}}}]}}`;
      const { UnprocessedItems = {} } = await call<PutAnswer>('BatchWriteItem', body);
      return Object.values(UnprocessedItems).flatMap((puts) =>
        puts.map(({ PutRequest }) => JSON.stringify(PutRequest.Item)),
      );
    },
  };
}
