import { z } from 'zod';
import { checkWith } from './check-with.js';
import { defineOperation } from './define.js';
import { count, folder, remoteJobFields } from './fields.js';
import {
  bucketRegion,
  columnNames,
  iamRole,
  redshiftTargetFields,
  schemaName,
  sqlParameters,
  statementOptions,
} from './redshift-fields.js';
import { prepareQuery } from './redshift-script.js';
import { quoteTable } from './redshift-text.js';

export const unloadRedshift = defineOperation({
  kind: 'workflow',
  summary: 'Write the rows of a Redshift query or table to a folder in S3.',
  input: z
    .strictObject({
      query: z.string().min(1).optional().describe('One SELECT.'),
      parameters: sqlParameters,
      table: z.string().min(1).optional().describe('A table, or `schema.table`, in place of `query`.'),
      schema: schemaName,
      destination: folder
        .refine((url) => url.startsWith('s3://'), 'expected an s3:// URL')
        .describe('The folder for the files. It must be empty, unless `replace` is set.'),
      format: z.enum(['csv', 'json', 'parquet']).default('csv').describe('`json` is one object a line.'),
      header: z.boolean().default(true).describe('Whether each CSV file starts with the column names.'),
      compression: z.enum(['none', 'gzip', 'zstd']).default('none').describe('For CSV and JSON.'),
      partitionBy: columnNames.optional().describe('Columns whose values become `name=value/` folders.'),
      unloadOptions: statementOptions.optional().describe('More options for UNLOAD, such as `["PARALLEL OFF"]`.'),
      replace: z
        .boolean()
        .default(false)
        .describe('After success, remove the files of the last unload to this folder.'),
      iamRole,
      bucketRegion,
      ...redshiftTargetFields,
      ...remoteJobFields,
    })
    .superRefine(({ query, parameters, table, schema, format, compression }, context) => {
      const refuse = (message: string): void => context.addIssue({ code: 'custom', message });
      if (!query === !table) refuse('give either `query` or `table`');
      if (format === 'parquet' && compression !== 'none') refuse('Parquet files have their own compression');
      if (query) checkWith(() => prepareQuery(query, parameters), 'query', context);
      if (table) checkWith(() => quoteTable({ schema, table }), 'table', context);
    }),
  result: z.object({
    rowsWritten: count,
    manifest: z.string().describe("The URL of Redshift's manifest, which lists every file."),
    files: z.array(z.object({ url: z.string(), bytes: count })).describe('The first 500.'),
    objectCount: count,
    bytes: count,
    statementId: z.string(),
  }),
  label: ({ table, destination }) => `Unload ${table ?? 'a query'} to ${destination}`,
});
