import { z } from 'zod';
import { bindAthenaParameters } from './athena-parameters.js';
import { checkWith } from './check-with.js';
import { defineOperation } from './define.js';
import { connection, count, remoteJobFields } from './fields.js';
import { glueOperations } from './glue.js';
import { jobTimeout, roleArn, s3Folder, textValue } from './job-fields.js';

const sqlValue = z.union([z.string(), z.number(), z.boolean(), z.null()]);

const runAthenaQuery = defineOperation({
  kind: 'workflow',
  summary: 'Run a query on Athena, once, and return its rows.',
  input: z
    .strictObject({
      sql: z.string().min(1).max(262_144).describe('One statement.'),
      parameters: z
        .union([z.array(sqlValue), z.record(z.string(), sqlValue)])
        .optional()
        .describe('A value for each `:name` in the SQL, or a list with one for each `?`. Text stays text.'),
      database: z.string().min(1).optional().describe('For tables that the SQL names without one.'),
      catalog: z.string().min(1).optional().describe('Default: `AwsDataCatalog`.'),
      workgroup: z.string().min(1).default('primary').describe('The workgroup.'),
      outputLocation: s3Folder.optional().describe("Where Athena writes the result. Default: the workgroup's."),
      maxRows: count.default(10_000).describe('The most rows to return. They are also held to 1 MB in all.'),
      connection,
      ...remoteJobFields,
    })
    .superRefine(({ sql, parameters }, context) => {
      checkWith(() => bindAthenaParameters(sql, parameters), 'parameters', context);
    }),
  result: z.object({
    queryExecutionId: z.string(),
    columns: z.array(z.string()),
    rows: z.array(z.record(z.string(), z.string().nullable())).describe("Values are Athena's text, or null."),
    truncated: z.boolean().describe('Whether rows past the cap were left out.'),
    rowsChanged: count.optional().describe('For a statement that writes.'),
    outputLocation: z.string().optional().describe('The object that holds the whole result.'),
    bytesScanned: count.optional(),
  }),
  label: ({ database, workgroup }) => `Run a query on Athena, in ${database ?? workgroup}`,
});

const runEmrServerlessJob = defineOperation({
  kind: 'workflow',
  summary: 'Run a Spark or Hive job on an EMR Serverless application, once.',
  input: z
    .strictObject({
      application: z
        .string()
        .regex(/^[0-9a-z]+$/, "expected the application's id")
        .describe("The application's id."),
      role: roleArn.describe("The ARN of the job's execution role."),
      entryPoint: z.string().min(1).optional().describe("For Spark: the URL of the job's script or JAR."),
      arguments: z.array(textValue).optional().describe("For Spark: the entry point's arguments."),
      sparkSubmitParameters: z.string().min(1).optional().describe('Such as `--conf spark.executor.cores=4`.'),
      hiveScript: z.string().min(1).optional().describe('For Hive: the URL of the query file.'),
      hiveParameters: z.string().min(1).optional().describe('Such as `--hiveconf hive.exec.parallel=true`.'),
      configuration: z
        .record(z.string(), z.record(z.string(), textValue))
        .optional()
        .describe('Properties by classification, such as `spark-defaults`.'),
      logs: s3Folder.optional().describe("A folder for the job's logs."),
      name: z.string().min(1).max(200).default('drayage').describe("The start of the job run's name."),
      tags: z.record(z.string(), textValue).optional().describe('Tags for the job run.'),
      jobTimeout,
      connection,
      ...remoteJobFields,
    })
    .refine(({ entryPoint, hiveScript }) => !entryPoint !== !hiveScript, 'give one of `entryPoint` and `hiveScript`')
    .refine(
      (input) => !(input.hiveScript ? (input.arguments ?? input.sparkSubmitParameters) : input.hiveParameters),
      "Spark's fields and Hive's do not go together",
    ),
  result: z.object({ jobRunId: z.string(), executionSeconds: count.optional() }),
  label: ({ entryPoint, hiveScript, application }) =>
    `Run ${entryPoint ?? hiveScript} on EMR Serverless ${application}`,
});

export const jobsOperations = { ...glueOperations, runAthenaQuery, runEmrServerlessJob };
