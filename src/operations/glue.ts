import { z } from 'zod';
import { defineOperation } from './define.js';
import { toMs } from './duration.js';
import { connection, count, positiveDuration, remoteJobFields } from './fields.js';
import { jobTimeout, roleArn, s3Folder, textValue } from './job-fields.js';

const LONGEST_BATCH_WINDOW_MS = 900_000;

const glueName = z.string().min(1).max(255);

/** A script sees only the arguments whose names begin with `--`. */
const glueArguments = z
  .record(z.string().min(1), textValue)
  .refine(
    (given) => Object.keys(given).every((name) => !Object.hasOwn(given, `--${name}`)),
    'an argument is given both with and without its `--`',
  )
  .transform((given) =>
    Object.fromEntries(Object.entries(given).map(([name, value]) => [name.replace(/^(?!-)/, '--'), value])),
  );

const definitionFields = {
  script: z
    .string()
    .min(1)
    .refine((script) => !/^(?!s3:)\w+:\/\//.test(script), 'expected an s3:// URL or a path')
    .optional()
    .describe("The job's script: an s3:// URL, or a file on the caller's machine. It creates or updates the job."),
  scriptText: z.string().min(1).max(1_000_000).optional().describe('The script itself, in place of `script`.'),
  scriptFolder: s3Folder.optional().describe('Where a script that is not in S3 is uploaded, named after the job.'),
  role: z.string().min(1).optional().describe("The name or ARN of the job's role. A new job needs it."),
  type: z.enum(['glueetl', 'pythonshell', 'gluestreaming']).optional().describe('For a new job, `glueetl`.'),
  glueVersion: z.string().min(1).optional().describe("Such as '5.0', which a new Spark job gets."),
  defaultArguments: glueArguments.optional().describe("The job's own arguments, for every run."),
  glueConnections: z.array(glueName).optional().describe('The Glue connections that the job uses.'),
  maxConcurrentRuns: z.int().min(1).optional().describe('How many runs Glue allows at once. For a new job, 1.'),
  maxRetries: z.int().min(0).max(10).optional().describe("Glue's own retries, which the run follows."),
};

const runGlueJob = defineOperation({
  kind: 'workflow',
  summary: 'Run a Glue job, once. It can create or update the job, and upload its script.',
  input: z
    .strictObject({
      job: glueName.describe("The job's name."),
      arguments: glueArguments.optional().describe('For this run. Glue may log them, so give no secrets.'),
      workerType: z.string().min(1).optional().describe("Such as `G.1X`. Default: the job's."),
      workers: z.int().min(1).optional().describe('How many. It goes with `workerType`.'),
      executionClass: z.enum(['STANDARD', 'FLEX']).optional().describe("Default: the job's."),
      jobTimeout,
      ...definitionFields,
      connection,
      ...remoteJobFields,
    })
    .refine(({ workerType, workers }) => !workerType === !workers, '`workerType` and `workers` go together')
    .refine(({ script, scriptText }) => !(script && scriptText), 'give `script` or `scriptText`, not both')
    .refine(({ script = 's3://', scriptText, scriptFolder }) => {
      return scriptFolder !== undefined || (script.startsWith('s3://') && scriptText === undefined);
    }, 'a script that is not in S3 needs a `scriptFolder` to be uploaded to'),
  result: z.object({
    jobRunId: z.string().describe('The run that succeeded: a later one than the first, if Glue retried.'),
    definition: z.enum(['created', 'updated', 'unchanged']).describe('What became of the job itself.'),
    executionSeconds: count.optional(),
  }),
  label: ({ job }) => `Run Glue job ${job}`,
});

const createGlueWorkflow = defineOperation({
  kind: 'activity',
  summary: 'Create or update a Glue workflow: its jobs in order, and the S3 events that start it.',
  input: z.strictObject({
    workflow: z.string().min(1).max(100).describe("The workflow's name."),
    jobs: z
      .array(
        z.union([
          glueName.transform((job): { job: string; arguments?: Record<string, string> } => ({ job })),
          z.strictObject({ job: glueName, arguments: glueArguments.optional() }),
        ]),
      )
      .min(1)
      .max(40)
      .refine((jobs) => new Set(jobs.map(({ job }) => job)).size === jobs.length, 'a job can be listed only once')
      .describe('Existing jobs, each a name or `{job, arguments}`. Each starts when the one before has succeeded.'),
    event: z
      .strictObject({
        folder: s3Folder.describe('The folder whose new objects start the workflow.'),
        suffix: z.string().min(1).optional().describe('What their keys end with.'),
        role: roleArn.describe('The role that lets EventBridge call `glue:notifyEvent`.'),
        batchSize: z.int().min(1).max(100).default(1).describe('Start after this many events.'),
        batchWindow: positiveDuration
          .refine((window) => toMs(window) <= LONGEST_BATCH_WINDOW_MS, 'must be 15m at most')
          .default('15m')
          .describe('Or this long after the first.'),
      })
      .optional()
      .describe('`{folder, suffix, role, batchSize, batchWindow}`. Without it, the workflow starts on demand.'),
    maxConcurrentRuns: z.int().min(1).optional().describe('For a new workflow, no limit.'),
    connection,
  }),
  result: z.object({
    created: z.boolean().describe('Whether the workflow is new.'),
    triggers: z.array(z.string()),
    ruleArn: z.string().optional().describe('The EventBridge rule.'),
  }),
  label: ({ workflow }) => `Create Glue workflow ${workflow}`,
});

const runGlueWorkflow = defineOperation({
  kind: 'workflow',
  summary: 'Run a Glue workflow, once. It fails if any of its jobs does.',
  input: z.strictObject({
    workflow: glueName.describe("The workflow's name."),
    properties: z.record(z.string(), textValue).optional().describe('Run properties, which its jobs can read.'),
    connection,
    ...remoteJobFields,
  }),
  result: z.object({ workflowRunId: z.string(), actionsSucceeded: count }),
  label: ({ workflow }) => `Run Glue workflow ${workflow}`,
});

export const glueOperations = { runGlueJob, createGlueWorkflow, runGlueWorkflow };
