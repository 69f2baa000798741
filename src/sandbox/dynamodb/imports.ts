import { randomUUID } from 'node:crypto';
import type { ImportTableDescription, ImportTableInput, ListImportsInput } from '@aws-sdk/client-dynamodb';
import { failureOf, fetchObjects, loadObjects, type Tally } from './load-objects.js';
import { type Handlers, ServiceError, type Upstream } from './upstream.js';

const PAGE_SIZE = 25;
const ITEM_ACTIONS = new Set(['Scan', 'Query', 'GetItem', 'PutItem', 'UpdateItem', 'DeleteItem']);

type Import = Omit<ImportTableDescription, 'StartTime' | 'EndTime'> & { StartTime: number; EndTime?: number };

/** ImportTable and its siblings, with the habits of the real service that a caller has to cope with. */
export class Imports {
  /** Newest first. */
  private readonly imports: Import[] = [];
  /** By table ARN, for tables that an import made. */
  private readonly tableIds = new Map<string, string>();

  readonly handlers: Handlers = {
    ImportTable: (input: ImportTableInput, upstream) => this.start(input, upstream),

    DescribeImport: ({ ImportArn }: { ImportArn: string }) => {
      const found = this.imports.find((known) => known.ImportArn === ImportArn);
      if (!found) throw new ServiceError('ImportNotFoundException', 'The specified import was not found.');
      return { ImportTableDescription: found };
    },

    ListImports: ({ TableArn, NextToken }: ListImportsInput) => {
      const matching = this.imports.filter((known) => !TableArn || known.TableArn === TableArn);
      const from = NextToken ? matching.findIndex(({ ImportArn }) => ImportArn === NextToken) : 0;
      return {
        ImportSummaryList: matching
          .slice(from, from + PAGE_SIZE)
          .map((known) => ({ ...known, ClientToken: undefined, TableId: undefined })),
        NextToken: matching[from + PAGE_SIZE]?.ImportArn,
      };
    },

    DescribeTable: async (input: { TableName: string }, upstream) => {
      const { Table } = await upstream.dynamodb<{ Table: object }>('DescribeTable', input);
      const arn = upstream.tableArn(input.TableName);
      const TableId = this.tableIds.get(arn);
      return {
        Table: { ...Table, ...(TableId && { TableId }), ...(this.runningInto(arn) && { TableStatus: 'CREATING' }) },
      };
    },

    DeleteTable: async (input: { TableName: string }, upstream) => {
      const answer = await upstream.dynamodb('DeleteTable', input);
      this.tableIds.delete(upstream.tableArn(input.TableName));
      return answer;
    },
  };

  refuseUseWhileImporting(action: string, { TableName }: { TableName?: string }, upstream: Upstream): void {
    const arn = upstream.tableArn(TableName);
    if (!this.runningInto(arn)) return;
    if (action === 'CreateTable' || (action === 'DeleteTable' && this.tableIds.has(arn))) {
      throw new ServiceError('ResourceInUseException', `Table is being created: ${TableName}`);
    }
    if (ITEM_ACTIONS.has(action)) throw new ServiceError('ResourceNotFoundException', 'Requested resource not found');
  }

  private runningInto(tableArn: string): Import | undefined {
    return this.imports.find(({ TableArn, ImportStatus }) => TableArn === tableArn && ImportStatus === 'IN_PROGRESS');
  }

  private async start(input: ImportTableInput, upstream: Upstream): Promise<object> {
    const { TableName } = input.TableCreationParameters ?? {};
    const TableArn = upstream.tableArn(TableName);
    if (input.InputFormatOptions && input.InputFormat !== 'CSV') {
      throw new ServiceError('ValidationException', 'InputFormatOptions are only for CSV.');
    }
    const exists = await upstream.dynamodb('DescribeTable', { TableName }).catch(() => undefined);
    const earlier = this.imports.find(({ ClientToken }) => ClientToken === input.ClientToken);
    if (earlier && earlier.TableArn !== TableArn) throw new ServiceError('ImportConflictException', 'Token in use.');
    // A token is honoured only until the table is there to clash with.
    if (earlier && (earlier.ImportStatus === 'IN_PROGRESS' || !exists)) return { ImportTableDescription: earlier };
    if (exists || this.runningInto(TableArn)) {
      throw new ServiceError('ResourceInUseException', `Table already exists: ${TableName}`);
    }
    const started: Import = {
      ...input,
      ImportArn: `${TableArn}/import/${Date.now()}-${randomUUID().slice(0, 8)}`,
      ImportStatus: 'IN_PROGRESS',
      TableArn,
      TableId: randomUUID(),
      CloudWatchLogGroupArn: TableArn.replace('dynamodb', 'logs').replace(
        /table\/.*/,
        'log-group:/aws-dynamodb/imports:*',
      ),
      StartTime: Date.now() / 1000,
      ErrorCount: 0,
      ProcessedItemCount: 0,
      ImportedItemCount: 0,
    };
    this.imports.unshift(started);
    void this.load(started, upstream)
      .catch((error: unknown) => ({ ImportStatus: 'FAILED', ...failureOf(error) }))
      .then((outcome) => Object.assign(started, outcome, { EndTime: Date.now() / 1000 }));
    return { ImportTableDescription: started };
  }

  private async load(started: Import, upstream: Upstream): Promise<Partial<Import>> {
    const { TableCreationParameters: table, InputFormatOptions: options, TableArn = '', TableId = '' } = started;
    const objects = await fetchObjects(started.S3BucketSource ?? { S3Bucket: '' }, upstream);
    await upstream.dynamodb('CreateTable', { BillingMode: 'PROVISIONED', ...table });
    this.tableIds.set(TableArn, TableId);
    const keys = table?.AttributeDefinitions ?? [];
    const tally: Tally = { processed: 0, bytes: 0, errors: [] };
    const settings = {
      format: started.InputFormat,
      compression: started.InputCompressionType,
      delimiter: options?.Csv?.Delimiter,
      headerList: options?.Csv?.HeaderList,
      keyTypes: new Map(keys.map(({ AttributeName = '', AttributeType = '' }) => [AttributeName, AttributeType])),
    };
    await loadObjects(objects, { ...settings, table: table?.TableName ?? '', tally }, upstream);
    const ErrorCount = tally.errors.length;
    return {
      ImportStatus: ErrorCount > 0 ? 'FAILED' : 'COMPLETED',
      ErrorCount,
      ProcessedItemCount: tally.processed,
      ImportedItemCount: tally.processed - ErrorCount,
      ProcessedSizeBytes: tally.bytes,
      ...(ErrorCount > 0 && { FailureCode: 'ItemValidationError', FailureMessage: 'Some items failed validation.' }),
    };
  }
}
