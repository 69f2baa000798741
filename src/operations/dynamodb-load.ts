import { z } from 'zod';
import { defineOperation } from './define.js';
import { checkTableDefinition, importableTableFields, tableFields, tableName } from './dynamodb-table.js';
import { connection, count, rejects, remoteJobFields, sourceFields, staging } from './fields.js';
import { describeSource } from './location.js';
import { readerFields } from './records.js';

const loadFields = {
  ...sourceFields,
  ...readerFields,
  rejects,
  connection,
  sourceConnection: connection.describe('The connection that reads the source, if it is not `connection`.'),
};
export type LoadSource = z.output<z.ZodObject<typeof loadFields>>;

const existingTable = tableName.describe('The table to write into. An item replaces the one with its key.');

const importFields = {
  checkEveryRow: z
    .boolean()
    .default(false)
    .describe('Read the source through a worker even if DynamoDB could: it finds bad rows and duplicates first.'),
  staging,
  ...remoteJobFields,
};

const writeFields = {
  maxWriteUnitsPerSecond: z
    .number()
    .min(1)
    .optional()
    .describe(
      "A cap that can be changed while the run goes. Default: half of the table's write capacity, if it has one.",
    ),
  maxAttempts: z.int().min(1).default(10).describe('How often a step that makes no headway is tried.'),
};

const rowCounts = {
  itemsWritten: count,
  duplicates: count.describe('Rows that gave way to a later row with the same key.'),
  rejected: count,
  rejects: z.string().optional().describe('The folder that holds the rejected rows.'),
};

const importResult = {
  ...rowCounts,
  duplicates: count.nullable().describe('Null, for unknown, when DynamoDB read the source itself.'),
  importArn: z.string(),
  tableArn: z.string(),
  staged: z
    .enum(['nothing', 'copies', 'converted'])
    .describe('Whether DynamoDB read the source in place, copies of its objects, or items that a worker prepared.'),
  stagingReason: z.string().optional(),
};

const rate = z.string().describe('The write rate that applied at the end, and why.');

export const importToNewTable = defineOperation({
  kind: 'workflow',
  summary: "Create a DynamoDB table from files, with DynamoDB's ImportTable.",
  input: z
    .strictObject({
      table: tableName.describe('The name of the new table.'),
      ...importableTableFields,
      ...loadFields,
      ...importFields,
      wait: z.boolean().default(true).describe('If false, return once the import has started.'),
      deleteOnError: z.boolean().default(false).describe('Delete the new table if the run does not succeed.'),
    })
    .superRefine(checkTableDefinition),
  result: z.object({ ...importResult, itemsWritten: count.nullable().describe('Null if the run did not wait.') }),
  label: ({ source, table }) => `Import ${describeSource(source)} into new table ${table}`,
});

export const importToExistingTable = defineOperation({
  kind: 'workflow',
  summary: 'Import files into a temp table, copy that into an existing table, and delete it.',
  input: z.strictObject({
    table: existingTable,
    ...loadFields,
    ...writeFields,
    ...importFields,
    tempTablePrefix: z
      .string()
      .regex(/^[\w.-]{1,100}$/, 'expected up to 100 letters, digits, `_`, `.` or `-`')
      .default('tmp')
      .describe("How the temp table's name starts."),
  }),
  result: z.object({ ...importResult, rate }),
  label: ({ source, table }) => `Import ${describeSource(source)} into table ${table}`,
});

export const loadIntoTable = defineOperation({
  kind: 'workflow',
  summary: 'Check every row of some files, then write them straight into a DynamoDB table.',
  input: z.strictObject({
    table: existingTable,
    ...loadFields,
    ...writeFields,
    createTable: z
      .strictObject(tableFields)
      .superRefine(checkTableDefinition)
      .optional()
      .describe('Create the table if it is missing: the fields of `createTable`, such as `{ partitionKey: "id" }`.'),
  }),
  result: z.object({ ...rowCounts, tableArn: z.string(), rate }),
  label: ({ source, table }) => `Load ${describeSource(source)} into table ${table}`,
});

export const bulkPutIntoTable = defineOperation({
  kind: 'workflow',
  summary: 'Check every row of some files, then have DynamoDB put them into a table with StartBulkPutItems.',
  input: z.strictObject({
    table: existingTable,
    ...loadFields,
    maxWriteUnitsPerSecond: z
      .int()
      .min(1024, 'DynamoDB takes no cap under 1024 for a bulk put; loadIntoTable does')
      .optional()
      .describe("A cap of 1024 or more. Default: half of the table's write capacity, if it has one."),
    accelerated: z.boolean().default(false).describe("Use DynamoDB's faster and dearer performance tier."),
    staging,
    ...remoteJobFields,
  }),
  result: z.object({
    ...rowCounts,
    bulkOperationArn: z.string().optional().describe('Absent if there were no items.'),
    tableArn: z.string(),
    rate,
  }),
  label: ({ source, table }) => `Bulk put ${describeSource(source)} into table ${table}`,
});
