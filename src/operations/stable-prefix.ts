import { z } from 'zod';
import { defineOperation } from './define.js';
import { connection, count, duration, location, selectionFields, sensorFields, staging } from './fields.js';
import { isFolder, parseLocation } from './location.js';

export const waitForStablePrefix = defineOperation({
  kind: 'workflow',
  summary: 'Wait until no object under a prefix has been added, removed or overwritten for a while.',
  input: z
    .strictObject({
      prefix: location.describe('The folder to watch.'),
      quietFor: duration.default('1h').describe('How long nothing may change.'),
      minObjects: count.default(1).describe('Keep waiting while there are fewer objects.'),
      allowDelete: z.boolean().default(true).describe('If false, a removed object fails the run.'),
      previousObjects: z
        .array(z.string().min(1))
        .max(1000)
        .default([])
        .describe('Keys or URLs that were there earlier. One that is missing counts as removed.'),
      ...sensorFields,
      ...selectionFields,
      staging,
      connection,
    })
    .refine(({ prefix, rawPrefix }) => rawPrefix || isFolder(parseLocation(prefix)), {
      path: ['prefix'],
      error: 'end it with / to watch a folder, or set `rawPrefix` to watch every key that starts with it',
      when: ({ issues }) => issues.length === 0,
    }),
  result: z.object({ objectCount: count, bytes: count, timedOut: z.boolean() }),
  label: ({ prefix, quietFor }) => `Wait for ${prefix} to be quiet for ${quietFor}`,
});
