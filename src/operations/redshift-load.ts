import { z } from 'zod';
import { checkWith } from './check-with.js';
import { defineOperation } from './define.js';
import { count, s3Location } from './fields.js';
import { describeSource } from './location.js';
import {
  bucketRegion,
  columnName,
  columnNames,
  iamRole,
  redshiftTargetFields,
  schemaName,
  statementOptions,
} from './redshift-fields.js';
import { describeTableName, quoteTable } from './redshift-text.js';
import { parseRedshiftType } from './redshift-types.js';
import { checkWarehouseLoad, warehouseLoadFields, warehouseLoadResult } from './warehouse-fields.js';

const DOTTED = /^\$(\.[^.[\]*?()'@]+|\[\d+\])*$/;
const BRACKETED = /^\$(\[ *'[^']*' *\]|\[\d+\])*$/;

export const jsonPathList = z
  .array(
    z
      .string()
      .refine(
        (path) => DOTTED.test(path) || BRACKETED.test(path),
        'Redshift takes one element a path, with dots or with brackets and not both. For [*], use `rows` and `mapping`',
      ),
  )
  .min(1);

const newTable = z.strictObject({
  types: z
    .record(columnName, z.string().refine(parseRedshiftType, 'expected a Redshift type, such as VARCHAR(20)'))
    .optional(),
  primaryKey: columnNames.optional(),
  sortKey: columnNames.optional(),
  distKey: columnName.optional(),
});
export type NewTable = z.output<typeof newTable>;

export const loadRedshift = defineOperation({
  kind: 'workflow',
  summary: 'Load files into a Redshift table, once, in one transaction.',
  input: z
    .strictObject({
      table: z.string().min(1).describe('The table, or `schema.table`.'),
      schema: schemaName,
      mode: z
        .enum(['append', 'replace', 'upsert'])
        .default('append')
        .describe('What becomes of the rows that are there.'),
      upsertKeys: columnNames.optional().describe("The columns that identify a row. Default: the table's primary key."),
      columnList: columnNames.optional().describe('Load only these columns. The others keep their values or defaults.'),
      createTable: z
        .union([z.boolean(), newTable])
        .default(false)
        .describe('Create the table if it is missing: `true`, or `{ types?, primaryKey?, sortKey?, distKey? }`.'),
      copyOptions: statementOptions
        .optional()
        .describe('Options for COPY, such as `["CSV", "IGNOREHEADER 1"]`. Redshift then reads the files itself.'),
      jsonPaths: z
        .union([s3Location, jsonPathList])
        .optional()
        .describe('The URL of a JSONPaths file, or its paths. Redshift then reads the files itself.'),
      ...warehouseLoadFields,
      iamRole,
      bucketRegion,
      ...redshiftTargetFields,
    })
    .superRefine((input, context) => {
      const refuse = (field: string, message: string): void =>
        context.addIssue({ code: 'custom', path: [field], message });
      const { createTable, copyOptions, jsonPaths } = input;
      const direct = copyOptions === undefined ? jsonPaths && 'jsonPaths' : 'copyOptions';
      checkWith(() => quoteTable(input), 'table', context);
      checkWarehouseLoad(input, direct, context);
      if (input.upsertKeys && input.mode !== 'upsert') refuse('upsertKeys', 'needs `mode: upsert`');
      if (input.columnList && input.addColumns) refuse('addColumns', 'cannot go with `columnList`');
      if (direct && createTable && (createTable === true || !createTable.types)) {
        refuse('createTable', `needs the \`types\` of all columns, as \`${direct}\` leaves the files unread`);
      }
    }),
  result: z.object({
    ...warehouseLoadResult,
    inserted: count,
    updated: count,
    deleted: count.describe('The rows that `replace` removed, or the surplus rows of a key that `upsert` did.'),
    duplicates: count.describe('Rows of an upsert that gave way to a later row with the same key.'),
    statementId: z.string(),
  }),
  label: (input) => `Load ${describeSource(input.source)} into ${describeTableName(input)}`,
});
