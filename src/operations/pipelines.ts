import { z } from 'zod';
import { defineOperation } from './define.js';
import { count } from './fields.js';
import { values } from './pipeline-definition.js';
import { eventSchema } from './trigger.js';

const storedValue = z.object({ id: z.string(), parts: count });
const taskState = z.enum(['pending', 'running', 'succeeded', 'failed', 'upstream_failed', 'skipped', 'cancelled']);

const taskReport = z.object({
  state: taskState,
  result: z.unknown().optional(),
  stored: storedValue.optional().describe('In place of a large `result`.'),
  error: z.object({ type: z.string(), message: z.string() }).optional(),
  attempts: count.optional(),
  run: z.string().optional().describe('The id of its own run, if it has one.'),
});

const parent = z.strictObject({
  names: z.array(z.string()),
  owner: z.strictObject({ workflowId: z.string(), firstRunId: z.string() }),
  intervalStart: z.string(),
  dataParams: z.array(z.string()),
});

const runPipeline = defineOperation({
  kind: 'workflow',
  summary: 'Run a pipeline: from a file, by its synced name, or a job of the DynamoDB tables.',
  input: z
    .strictObject({
      file: z
        .string()
        .min(1)
        .optional()
        .describe("A YAML or JSON file on the caller's machine, or the URL of one that the worker reads."),
      name: z.string().min(1).optional().describe('A synced pipeline.'),
      job: z
        .union([z.string().min(1), z.int()])
        .optional()
        .describe('A job of the DynamoDB tables to run alone, by id or name.'),
      definition: values.optional().describe('The pipeline itself, as a file would hold it.'),
      params: values.optional().describe("Template params, over the pipeline's own."),
      environment: z.string().min(1).optional().describe("An environment of the worker's config. Default: its own."),
      date: z.string().optional().describe('The ISO date or time that templates see. Default: the fire or start time.'),
      event: eventSchema.optional().describe('What started the run, for templates to read as `event`.'),
      retryOf: z
        .string()
        .min(1)
        .optional()
        .describe('The id of an ended run, whose succeeded tasks are not run again.'),
      force: z.boolean().optional().describe('With `retryOf`: also run a task whose last try may have taken effect.'),
      parent: parent.optional().describe('Drayage sets this when one pipeline runs another.'),
    })
    .refine(({ file, name, job, definition, retryOf }) => {
      const sources = [file, name, job, definition].filter((source) => source !== undefined).length;
      return sources === 1 || (sources === 0 && retryOf !== undefined);
    }, 'give one of `file`, `name`, `job` and `definition`'),
  result: z.object({
    pipeline: z.string(),
    tasks: z.record(z.string(), taskReport).describe("Each task's `state` and `result`."),
    stored: storedValue.optional().describe('Set if `tasks` was too large to hold more than the states.'),
  }),
  label({ file, name, job, definition, retryOf }) {
    if (job !== undefined) return `Job ${job}`;
    const known = typeof definition?.name === 'string' ? definition.name : (name ?? file);
    return known ? `Pipeline ${known}` : `Retry of ${retryOf}`;
  },
});

const noop = defineOperation({
  kind: 'activity',
  summary: 'Do nothing. In a pipeline it joins branches, or names a value for later tasks.',
  input: z.strictObject({ value: z.unknown().optional().describe('Anything. It is returned.') }),
  result: z.object({ value: z.unknown().optional() }),
  label: () => 'Do nothing',
});

export const pipelinesOperations = { runPipeline, noop };

export type StoredValue = z.output<typeof storedValue>;
export type TaskState = z.output<typeof taskState>;
export type TaskReport = z.output<typeof taskReport>;
export type PipelineResult = z.output<typeof runPipeline.result>;
export type Owner = z.output<typeof parent>['owner'];
