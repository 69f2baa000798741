import { z } from 'zod';
import { defineOperation } from './define.js';
import { count, location, sensorFields } from './fields.js';
import { describeSource } from './location.js';
import { accessFields, instant, listedObject, userMetadata } from './object-fields.js';

const conditions = z.strictObject({
  minSize: count.optional().describe('At least this many bytes.'),
  maxSize: count.optional().describe('At most this many bytes.'),
  modifiedAfter: instant.optional().describe('Modified after this time.'),
  metadata: userMetadata.optional().describe('Has these values in its user metadata.'),
});

const mode = z.enum(['exact', 'glob', 'regex']);
const rule = {
  all: conditions.optional().describe('What every match must meet: `minSize`, `maxSize`, `modifiedAfter`, `metadata`.'),
  any: conditions.optional().describe('What at least one match must meet.'),
  minCount: z.int().min(1).optional().describe('How many matches each pattern needs. Default: 1.'),
  check: z
    .string()
    .min(1)
    .optional()
    .describe("A function in the worker's `keyChecks`, which must accept each pattern's matches."),
};

const url = location.max(4096);
const pattern = z.union([url, z.strictObject({ url, mode: mode.optional(), ...rule })]);

export type Conditions = z.output<typeof conditions>;

export const waitForKeys = defineOperation({
  kind: 'workflow',
  summary: 'Wait until each of some keys or patterns has objects that meet its conditions.',
  input: z.strictObject({
    keys: z
      .union([url, z.array(pattern).min(1).max(1000)])
      .describe(
        'A URL, or a list of them. An entry `{url, ...}` has its own `mode`, `all`, `any`, `minCount` or `check`.',
      ),
    mode: mode
      .default('exact')
      .describe('How to read each key. In a glob `*` stays in one folder; a regex must match the whole key.'),
    ...rule,
    params: z.record(z.string(), z.unknown()).default({}).describe('Values for the `check` function.'),
    ...sensorFields,
    ...accessFields,
  }),
  result: z.object({
    matches: z.array(listedObject),
    objectCount: count,
    truncated: z.boolean(),
    timedOut: z.boolean(),
  }),
  label: ({ keys }) =>
    `Wait for ${describeSource([keys].flat().map((key) => (typeof key === 'string' ? key : key.url)))}`,
});
