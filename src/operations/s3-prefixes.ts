import { z } from 'zod';
import { defineOperation } from './define.js';
import { connection, count, s3Location, selectionFields } from './fields.js';
import { parseLocation } from './location.js';
import {
  crossCheck,
  FOLDER_OR_RAW,
  givenCount,
  isOrdered,
  isPrefix,
  keyUrl,
  listedObject,
  objectUrl,
  onS3,
  prefixFields,
  propertiesAgree,
  timeRangeFields,
} from './object-fields.js';
import { copyFields, directiveAgrees } from './s3-objects.js';
import { copiesIntoItself, INTO_ITSELF } from './s3-outcomes.js';

const rangeIsOrdered = z.refine<Parameters<typeof isOrdered>[0]>(
  isOrdered,
  crossCheck('to', 'must be later than `from`'),
);
const prefixIsClear = z.refine<{ prefix?: string | undefined; rawPrefix: boolean }>(
  ({ prefix, rawPrefix }) => isPrefix(prefix, rawPrefix),
  crossCheck('prefix', FOLDER_OR_RAW),
);

const copyPrefix = defineOperation({
  kind: 'workflow',
  summary: 'Copy every object under a prefix, over all workers.',
  input: z
    .strictObject({
      source: s3Location.describe('The folder to copy.'),
      destination: s3Location.describe('What takes the place of `source` at the start of each key.'),
      skipExisting: z
        .union([z.boolean(), z.literal('unchanged')])
        .default(false)
        .describe(
          '`true` leaves every existing object alone; `unchanged`, those with the size and ETag of their source.',
        ),
      continueOnFailure: z
        .boolean()
        .default(false)
        .describe('Try every object before failing with those that could not be copied.'),
      allowEmpty: z.boolean().default(false).describe('Succeed if there is nothing to copy.'),
      ...selectionFields,
      ...timeRangeFields,
      ...copyFields,
      connection,
    })
    .check(propertiesAgree, directiveAgrees, rangeIsOrdered)
    .refine(({ source, rawPrefix }) => isPrefix(source, rawPrefix), crossCheck('source', FOLDER_OR_RAW))
    .refine(({ destination, rawPrefix }) => isPrefix(destination, rawPrefix), crossCheck('destination', FOLDER_OR_RAW))
    .refine(
      (input) => input.destinationConnection !== undefined || !copiesIntoItself(input),
      crossCheck('destination', INTO_ITSELF),
    ),
  result: z.object({ objectCount: count, bytes: count, skipped: count }),
  label: ({ source, destination }) => `Copy ${source} to ${destination}`,
});

const deleteObjects = defineOperation({
  kind: 'workflow',
  summary: 'Delete the given objects, or those under a prefix.',
  input: z
    .strictObject({
      keys: z
        .union([onS3(keyUrl), z.array(onS3(keyUrl)).max(10_000)])
        .optional()
        .describe('URLs of objects. An empty list deletes nothing.'),
      ...prefixFields,
      prefix: prefixFields.prefix.optional().describe('A folder, ending in `/`, whose objects to delete.'),
      wholeBucket: z.boolean().default(false).describe('Allow a `prefix` that is the whole bucket.'),
    })
    .check(rangeIsOrdered, prefixIsClear)
    .refine(({ keys, prefix }) => givenCount(keys, prefix) === 1, crossCheck('keys', 'give either `keys` or `prefix`'))
    .refine(
      ({ keys, match, from, to, rawPrefix }) => !keys || (givenCount(match, from, to) === 0 && !rawPrefix),
      crossCheck('keys', 'are deleted as they are: `match`, `from`, `to` and `rawPrefix` go with `prefix`'),
    )
    .refine(
      ({ prefix, wholeBucket }) => !prefix || wholeBucket || parseLocation(prefix).key !== '',
      crossCheck('prefix', 'is the whole bucket. Set `wholeBucket` if that is meant'),
    ),
  result: z.object({ objectCount: count }),
  label({ keys = [], prefix }) {
    const urls = [keys].flat();
    return `Delete ${prefix ? `objects under ${prefix}` : urls.length === 1 ? urls.join() : `${urls.length} objects`}`;
  },
});

const listFields = {
  ...prefixFields,
  pageSize: z.int().min(1).optional().describe('The most entries to return. Default: as many as fit in 1 MB.'),
  after: z.string().optional().describe("The last page's `next`."),
  manifest: objectUrl
    .optional()
    .describe('Write the whole list to this object, as JSON Lines, in place of returning it.'),
  replace: z.boolean().default(false).describe('Overwrite an existing manifest.'),
};

const pagesOrManifest = z.refine<{ pageSize?: number | undefined; manifest?: string | undefined }>(
  ({ pageSize, manifest }) => givenCount(pageSize, manifest) < 2,
  crossCheck('pageSize', 'does not go with `manifest`, which takes the whole list'),
);

const pageResult = { truncated: z.boolean(), next: z.string().optional(), manifest: z.string().optional() };

const listObjects = defineOperation({
  kind: 'activity',
  summary: 'List the objects under a prefix, a page at a time or into a manifest.',
  input: z
    .strictObject({
      ...listFields,
      delimiter: z
        .string()
        .min(1)
        .optional()
        .describe('Leave out keys that hold this after the prefix: `/` lists one level.'),
    })
    .check(rangeIsOrdered, prefixIsClear, pagesOrManifest),
  result: z.object({ objects: z.array(listedObject), objectCount: count, ...pageResult }),
  label: ({ prefix }) => `List ${prefix}`,
});

const listPrefixes = defineOperation({
  kind: 'activity',
  summary: 'List the folders directly under a prefix.',
  input: z
    .strictObject({
      ...listFields,
      delimiter: z.string().min(1).default('/').describe('What ends the name of a folder.'),
    })
    .check(rangeIsOrdered, prefixIsClear, pagesOrManifest),
  result: z.object({
    prefixes: z.array(z.object({ url: z.string(), key: z.string() })),
    prefixCount: count,
    ...pageResult,
  }),
  label: ({ prefix }) => `List the folders under ${prefix}`,
});

export const prefixOperations = { copyPrefix, deleteObjects, listObjects, listPrefixes };
