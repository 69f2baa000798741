import { z } from 'zod';
import { duration, positiveDuration } from './fields.js';
import { triggerSchema } from './trigger.js';

// With inputs of a few kilobytes each, more would not fit in one message to Temporal.
const MAX_CONCURRENCY = 200;

export const NAME_PATTERN = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_ .()-]{0,99}$/u;
export const NAME_RULE =
  'a name begins with a letter or digit, goes on with those, spaces and _ . - ( ), and has at most 100 characters';

const name = z.string().regex(NAME_PATTERN, NAME_RULE);
// YAML reads the key `1:` as text and the 1 in `after: [1]` as a number.
const taskName = z.union([z.string(), z.int().transform(String)]);

function oneOrMore<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[], z.input<Item> | z.input<Item>[]> {
  return z.union([z.array(item), item.transform((one) => [one])]) as never;
}

export const values = z.record(z.string(), z.unknown());
export const runRule = z.enum(['all_success', 'all_done', 'one_success', 'one_failed']);

const alertSchema = z
  .strictObject({
    on: oneOrMore(z.enum(['failed', 'succeeded', 'late', 'skipped'])).describe(
      '`skipped` is a fire that was dropped because the last run is still going.',
    ),
    to: oneOrMore(z.string().min(1)).default(['log']).describe("`log`, or a name from the config's `alertChannels`."),
    after: positiveDuration.optional().describe("For `late`: how long after the run's start the work should be done."),
  })
  .refine(({ on, after }) => on.includes('late') === (after !== undefined), {
    error: '`late` and `after` go together, as in { on: late, after: 1h }',
    when: ({ issues }) => issues.length === 0,
  });

export const alertsSchema = z.array(alertSchema).max(20);

export const attemptFields = {
  retries: z.int().min(0).max(100).optional().describe('How many more times to try after a failure. Default: 0.'),
  retryDelay: duration.optional().describe('The wait before each retry. Default: 30s.'),
  timeout: positiveDuration.optional().describe('The longest that one try may take. Default: no limit.'),
};

const origin = z.string().optional().describe('Where it was written, for messages. Drayage fills this in.');

export const taskSchema = z.strictObject({
  run: z.string().min(1).describe('An operation, or a task type that is registered with the worker.'),
  with: values.optional().describe('Its input. Text may hold templates.'),
  after: oneOrMore(taskName).optional().describe('The tasks that run first.'),
  when: runRule.optional().describe('What the tasks in `after` must have done. Default: `all_success`.'),
  evenIfFailed: oneOrMore(taskName).optional().describe('Tasks in `after` that need only end, however they do.'),
  ...attemptFields,
  forEach: z
    .union([z.array(z.unknown()), z.string()], 'expected a list, or a template that gives one')
    .optional()
    .describe('Run once for each `item` of this list, or of the list that this template gives.'),
  params: values.optional().describe("Template params for this task alone, over the pipeline's."),
  alerts: alertsSchema.optional(),
  description: z.string().optional(),
  origin,
});

const cron = z.string().trim().min(1).describe('Five cron fields, a preset such as `@daily`, `@every 90s` or `@once`.');

const scheduleSchema = z.strictObject({
  cron,
  timezone: z.string().min(1).optional().describe('An IANA name, such as `Asia/Taipei`. Default: UTC.'),
  start: z.string().optional().describe('No fire before this ISO date or time.'),
  end: z.string().optional().describe('No fire after this ISO date or time. A date counts to its end.'),
  overlap: z
    .enum(['skip', 'queue', 'allow'])
    .optional()
    .describe('What a fire does while the last run is going. Default: `skip`, or `queue` with `catchUp`.'),
  catchUp: z.boolean().optional().describe('Run the fires since `start`, and those that an outage made Temporal miss.'),
});

export const pipelineSchema = z.strictObject({
  $schema: z.string().optional(),
  name,
  description: z.string().optional(),
  schedule: z
    .union([cron.transform((text): Schedule => ({ cron: text })), scheduleSchema])
    .nullish()
    .describe('When it runs, once synced.'),
  trigger: triggerSchema.optional(),
  paused: z.boolean().optional().describe('Keep it synced, and start nothing by itself.'),
  params: values.optional().describe('Template params and their defaults. One with no default must be given.'),
  concurrency: z.int().min(1).max(MAX_CONCURRENCY).optional().describe('The most tasks at once. Default: 50.'),
  defaults: z.strictObject(attemptFields).optional().describe('For the tasks that do not say.'),
  alerts: alertsSchema.optional(),
  tasks: z
    .record(name, taskSchema, { error: ({ code }) => (code === 'invalid_key' ? NAME_RULE : undefined) })
    .refine((tasks) => Object.keys(tasks).length > 0, 'a pipeline needs at least one task'),
  origin,
});

export type Pipeline = z.output<typeof pipelineSchema>;
export type PipelineInput = z.input<typeof pipelineSchema>;
export type Task = z.output<typeof taskSchema>;
export type Schedule = z.output<typeof scheduleSchema>;
export type RunRule = z.output<typeof runRule>;
export type Alert = z.output<typeof alertSchema>;
