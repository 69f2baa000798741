// A DynamoDB endpoint that stores nothing: it counts puts and answers after 10 ms. An import ends at once, and
// scanning any table gives the rows asked for on the command line, in pages of about 1 MB. A job into a
// table with `rows-N` in its name reports N items.
import { createServer } from 'node:http';
import { cellsOf, itemOf } from './rows.js';

const [port, rows = 0] = process.argv.slice(2).map(Number);
const PAGE_ITEMS = 8000;
const items = Array.from({ length: rows }, (_, row) => JSON.stringify(itemOf(cellsOf(row))));
const tables = new Set(['target']);
let puts = 0;

interface Request {
  TableName: string;
  ImportArn?: string;
  BulkOperationArn?: string;
  TableCreationParameters: { TableName: string };
  Limit?: number;
  Segment?: number;
  TotalSegments?: number;
  ExclusiveStartKey?: { id: { S: string } };
}

function scan({ TableName, Segment = 0, TotalSegments = 1, Limit = PAGE_ITEMS, ExclusiveStartKey }: Request): string {
  const size = Number(/^first-(\d+)$/.exec(TableName)?.[1] ?? rows);
  const boundary = (segment: number): number => Math.floor((size * segment) / TotalSegments);
  const from = ExclusiveStartKey ? Number(ExclusiveStartKey.id.S) + 1 : boundary(Segment);
  const to = Math.min(boundary(Segment + 1), from + Math.min(Limit, PAGE_ITEMS));
  const more = to < boundary(Segment + 1) ? `,"LastEvaluatedKey":{"id":{"S":"${to - 1}"}}` : '';
  return `{"Items":[${items.slice(from, to).join(',')}]${more}}`;
}

function answer(action: string, request: Request): object {
  const TableArn = `arn:aws:dynamodb:us-east-1:123456789012:table/${request.TableName}`;
  if (action === 'ImportTable') tables.add(request.TableCreationParameters.TableName);
  if (action === 'DeleteTable') tables.delete(request.TableName);
  if (action !== 'DescribeTable') {
    const { ImportArn, BulkOperationArn, TableName, TableCreationParameters } = request;
    const arn = ImportArn ?? BulkOperationArn ?? TableName ?? TableCreationParameters?.TableName ?? '';
    const count = Number(/rows-(\d+)/.exec(arn)?.[1] ?? rows);
    return {
      ImportTableDescription: { ImportArn: arn, ImportStatus: 'COMPLETED', ImportedItemCount: count },
      BulkOperationDescription: { BulkOperationArn: arn, BulkOperationStatus: 'COMPLETED', ProcessedItemCount: count },
    };
  }
  if (!tables.has(request.TableName) && !request.TableName.startsWith('rows-'))
    return { __type: 'ResourceNotFoundException' };
  const KeySchema = [{ AttributeName: 'id', KeyType: 'HASH' }];
  return {
    Table: {
      TableArn,
      TableStatus: 'ACTIVE',
      KeySchema,
      AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
    },
  };
}

createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const chunks: Buffer[] = [];
  request.on('data', (chunk: Buffer) => chunks.push(chunk));
  request.on('end', () => {
    const action = String(request.headers['x-amz-target']).split('.')[1];
    const body = Buffer.concat(chunks).toString('latin1');
    let reply = '{"UnprocessedItems":{}}';
    if (!action) [reply, puts] = [`${puts}`, 0];
    else if (action === 'Scan') reply = scan(JSON.parse(body) as Request);
    else if (action !== 'BatchWriteItem') reply = JSON.stringify(answer(action, JSON.parse(body) as Request));
    else for (let at = 0; (at = body.indexOf('"PutRequest"', at) + 1);) puts++;
    response.statusCode = reply.startsWith('{"__type') ? 400 : 200;
    setTimeout(() => response.end(reply), 10);
  });
}).listen(port, '127.0.0.1');
