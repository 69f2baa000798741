import { z } from 'zod';
import { DATASET_NAME, parseBigQueryTable } from './bigquery-names.js';
import { bigQueryFields } from './bigquery-schema.js';
import { checkWith } from './check-with.js';
import { defineOperation } from './define.js';
import { connection, count, location, positiveDuration } from './fields.js';
import { describeSource } from './location.js';
import { checkWarehouseLoad, warehouseLoadFields, warehouseLoadResult } from './warehouse-fields.js';

const createBigQueryDataset = defineOperation({
  kind: 'activity',
  summary: 'Create a BigQuery dataset, unless it exists.',
  input: z.strictObject({
    dataset: z
      .string()
      .regex(DATASET_NAME, 'expected letters, digits and `_`, with or without `project.` in front')
      .describe('`dataset` or `project.dataset`.'),
    location: z.string().min(1).optional().describe('Such as `EU`. It is fixed for good. Default: `US`.'),
    description: z.string().optional().describe('For a dataset that this run creates.'),
    labels: z.record(z.string(), z.string()).optional().describe('For a dataset that this run creates.'),
    connection,
  }),
  result: z.object({ location: z.string(), created: z.boolean().describe('False if it was there already.') }),
  label: ({ dataset }) => `Create dataset ${dataset}`,
});

const loadOptions = z.strictObject({
  sourceFormat: z.enum(['CSV', 'NEWLINE_DELIMITED_JSON', 'PARQUET', 'AVRO', 'ORC']).optional(),
  skipLeadingRows: count.optional(),
  fieldDelimiter: z.string().min(1).optional(),
  quote: z.string().max(1).optional(),
  encoding: z.string().min(1).optional(),
  nullMarker: z.string().optional(),
  allowJaggedRows: z.boolean().optional(),
  allowQuotedNewlines: z.boolean().optional(),
  maxBadRecords: count.optional(),
});

const fieldName = z.string().min(1);

const loadBigQuery = defineOperation({
  kind: 'workflow',
  summary: 'Load files into a BigQuery table, once, as one job.',
  input: z
    .strictObject({
      table: z.string().describe('`dataset.table` or `project.dataset.table`; `$20250309` after it names a partition.'),
      schema: z
        .union([location, bigQueryFields])
        .optional()
        .describe("The fields, or the URL of an object that lists them. Default: the table's, else inferred."),
      autodetect: z
        .boolean()
        .default(false)
        .describe("Have BigQuery read the files itself, and guess a new table's types from a sample."),
      writeDisposition: z
        .enum(['WRITE_EMPTY', 'WRITE_APPEND', 'WRITE_TRUNCATE', 'WRITE_TRUNCATE_DATA'])
        .default('WRITE_EMPTY')
        .describe('What becomes of the rows that are there. The default refuses a table that has any.'),
      createDisposition: z
        .enum(['CREATE_IF_NEEDED', 'CREATE_NEVER'])
        .default('CREATE_IF_NEEDED')
        .describe('Whether to create a missing table.'),
      timePartitioning: z
        .strictObject({
          field: fieldName.optional(),
          type: z.enum(['HOUR', 'DAY', 'MONTH', 'YEAR']).default('DAY'),
          expireAfter: positiveDuration.optional(),
        })
        .optional()
        .describe('`{ field?, type?, expireAfter? }`. With no field, by the time of loading.'),
      rangePartitioning: z
        .strictObject({ field: fieldName, start: z.int(), end: z.int(), interval: z.int().positive() })
        .optional()
        .describe('`{ field, start, end, interval }`.'),
      clusterBy: z.array(fieldName).min(1).max(4).optional().describe('The columns to cluster by.'),
      location: z.string().min(1).optional().describe("Where the dataset must be. Jobs run in the dataset's location."),
      kmsKeyName: z.string().min(1).optional().describe('A Cloud KMS key for the table.'),
      labels: z.record(z.string(), z.string()).optional().describe('Labels for the job.'),
      maxOf: fieldName.optional().describe('A column whose highest value in the table is returned as `max`.'),
      loadOptions: loadOptions
        .optional()
        .describe('Options of the load job, such as `{ skipLeadingRows: 1 }`. BigQuery then reads the files itself.'),
      ...warehouseLoadFields,
      connection,
    })
    .superRefine((input, context) => {
      const refuse = (message: string): void => context.addIssue({ code: 'custom', message });
      checkWith(() => parseBigQueryTable(input.table), 'table', context);
      checkWarehouseLoad(input, input.autodetect ? 'autodetect' : input.loadOptions && 'loadOptions', context);
      if (input.autodetect && input.schema) refuse('give `schema` or `autodetect`, not both');
      if (input.timePartitioning && input.rangePartitioning) refuse('a table has only one kind of partitioning');
    }),
  result: z.object({
    ...warehouseLoadResult,
    jobId: z.string(),
    max: z.string().nullable().optional().describe('With `maxOf`: the value as text, or null if there is none.'),
  }),
  label: ({ source, table }) => `Load ${describeSource(source)} into ${table}`,
});

export const googleOperations = { createBigQueryDataset, loadBigQuery };
