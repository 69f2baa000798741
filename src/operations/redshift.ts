import { z } from 'zod';
import { checkWith } from './check-with.js';
import { defineOperation } from './define.js';
import { count, remoteJobFields } from './fields.js';
import { redshiftTargetFields, sqlParameters } from './redshift-fields.js';
import { loadRedshift } from './redshift-load.js';
import { prepareScript } from './redshift-script.js';
import { unloadRedshift } from './redshift-unload.js';

const resultSet = z.object({
  columns: z.array(z.string()),
  rows: z
    .array(z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])))
    .describe('Decimals, dates and integers beyond 2^53 are text.'),
  totalRows: count.describe('How many rows the query gave.'),
});
export type ResultSet = z.output<typeof resultSet>;

const runRedshiftSql = defineOperation({
  kind: 'workflow',
  summary: 'Run SQL on Redshift, once, as one transaction, and return its rows.',
  input: z
    .strictObject({
      sql: z
        .union([z.string(), z.array(z.string())])
        .describe('One statement, several with semicolons between them, or a list.'),
      parameters: sqlParameters,
      autocommit: z.boolean().default(false).describe('Commit each statement by itself, as VACUUM needs.'),
      maxRows: count.default(10_000).describe('The most rows to return. They are also held to 1 MB in all.'),
      ...redshiftTargetFields,
      ...remoteJobFields,
    })
    .superRefine((input, context) => checkWith(() => prepareScript(input), 'sql', context)),
  result: resultSet.extend({
    statementId: z.string(),
    rowCounts: z.array(count.nullable()).describe('For each statement, the rows that it gave or changed.'),
    earlierResults: z.array(resultSet).describe('`rows` is from the last query; these are from the ones before it.'),
    truncated: z.boolean().describe('Whether rows past the cap were left out.'),
  }),
  // The SQL stays out of the label, as it can hold a password.
  label: ({ connection, workgroup, cluster }) => `Run SQL on ${workgroup ?? cluster ?? connection ?? 'Redshift'}`,
});

export const redshiftOperations = { runRedshiftSql, loadRedshift, unloadRedshift };
