import { z } from 'zod';
import { checkWith } from './check-with.js';
import { defineOperation } from './define.js';
import { connection, folder, positiveDuration } from './fields.js';
import { s3Folder } from './job-fields.js';
import { globPattern } from './key-patterns.js';

const QUEUE = /^(https?:\/\/[^/]+\/(queue\/[\w-]+\/)?\d{12}\/|arn:[\w-]+:sqs:[\w-]+:\d{12}:)?[\w-]{1,80}(\.fifo)?$/;

const queue = z.string().regex(QUEUE, "expected an SQS queue's name, URL or ARN");

const filterFields = {
  folder: s3Folder.describe('The folder whose new objects count, at any depth.'),
  suffix: z
    .string()
    .min(1)
    .refine((suffix) => !suffix.includes('*'), 'is plain text, such as `.csv`; for a glob, use `match`')
    .optional()
    .describe('What their keys end with, such as `.csv`.'),
  match: z
    .string()
    .min(1)
    .superRefine((glob, context) => checkWith(() => globPattern(glob), undefined, context))
    .optional()
    .describe('A glob that narrows the folder. `*` stays in one level, `**` crosses.'),
};

/** A pipeline's `trigger`: what starts it besides its schedule. */
export const triggerSchema = z
  .strictObject({
    ...filterFields,
    queue: queue.optional().describe("The SQS queue that carries the bucket's events."),
    lambda: z.boolean().optional().describe('The events come through the handler of `drayage/lambda`.'),
    listEvery: positiveDuration.optional().describe('List the folder this often. With no `queue` or `lambda`: 1m.'),
    includeExisting: z.boolean().optional().describe('With listing: also take the objects that are there already.'),
    staging: folder
      .optional()
      .describe("With listing: where to note what it has seen. Default: the config's, else `.drayage/`."),
    batchSize: z
      .int()
      .min(1)
      .max(1000)
      .optional()
      .describe('The most objects in a run. Default: 1, or 1000 with `batchWindow`.'),
    batchWindow: positiveDuration
      .optional()
      .describe('How long the first object of a batch waits for more. Default: 1m.'),
    dedupeWindow: positiveDuration.optional().describe('How long a repeated event is known as such. Default: 24h.'),
    connection,
  })
  .refine(
    (trigger) => [trigger.queue, trigger.lambda, trigger.listEvery].filter(Boolean).length <= 1,
    'give one of `queue`, `lambda` and `listEvery`',
  )
  .refine(
    (trigger) => !(trigger.queue || trigger.lambda) || !(trigger.includeExisting || trigger.staging),
    '`includeExisting` and `staging` are for listing, not for `queue` or `lambda`',
  )
  .refine(
    (trigger) => !/\{[{%]/.test(JSON.stringify(Object.values(trigger))),
    'a trigger is read before any run, so it cannot hold a template',
  );

export type Trigger = z.output<typeof triggerSchema>;
export type TriggerFilter = Pick<Trigger, keyof typeof filterFields>;

/** What started a run. Templates read it as `event`, and it reaches SQL only as parameters. */
export const eventSchema = z.record(z.string(), z.unknown());

export type PipelineEvent = z.output<typeof eventSchema>;

const setUpTriggerQueue = defineOperation({
  kind: 'activity',
  summary: "Send a folder's events to an SQS queue: make the queue, its policy and the bucket's notification.",
  input: z.strictObject({
    folder: filterFields.folder,
    suffix: filterFields.suffix,
    queue: queue
      .refine((name) => !name.endsWith('.fifo'), 'S3 cannot send to a FIFO queue')
      .describe("The queue's name, URL or ARN. A missing one is created, with a dead-letter queue."),
    connection,
  }),
  result: z.object({
    queueUrl: z.string(),
    changes: z.array(z.string()).describe('What it did. Empty if all was in place.'),
  }),
  label: ({ folder: watched, queue: name }) => `Send the events of ${watched} to queue ${name}`,
});

export const triggerOperations = { setUpTriggerQueue };
