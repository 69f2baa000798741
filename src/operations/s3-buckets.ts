import { z } from 'zod';
import { defineOperation } from './define.js';
import { bucketOwner, connection } from './fields.js';
import { scalar } from './http-fields.js';
import { accessFields, crossCheck } from './object-fields.js';

const bucket = z
  .string()
  .overwrite((name) => name.replace(/^s3:\/\/([^/]*)\/?$/, '$1'))
  .regex(/^[A-Za-z0-9][\w.-]*$/, "expected a bucket's name, with no key")
  .describe("The bucket's name, or its s3:// URL.");

const bucketFields = { bucket, bucketOwner, connection };
const tagKey = z
  .string()
  .min(1)
  .max(128)
  .refine((key) => !key.startsWith('aws:'), 'tags that start with aws: belong to AWS');
const tagValue = scalar.refine((value) => String(value).length <= 256, 'may have at most 256 characters');
const tagsResult = z.object({ tags: z.record(z.string(), z.string()) });

export const bucketOperations = {
  createBucket: defineOperation({
    kind: 'activity',
    summary: 'Create a bucket, unless you have it already.',
    input: z
      .strictObject({
        ...bucketFields,
        region: z
          .string()
          .regex(/^[a-z][a-z\d-]*$/, 'expected a region such as eu-west-1')
          .optional()
          .describe("Default: the connection's."),
        namespace: z
          .enum(['global', 'account-regional'])
          .optional()
          .describe('`account-regional` takes a name of the form `<prefix>-<account>-<region>-an`.'),
      })
      .refine(
        (input) => /^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/.test(input.bucket),
        crossCheck(
          'bucket',
          'a new name has 3 to 63 lower-case letters, digits, dots and hyphens, with a letter or digit at each end',
        ),
      )
      .refine(
        (input) => input.namespace !== 'account-regional' || /.-\d{12}-[a-z\d-]+-an$/.test(input.bucket),
        crossCheck('bucket', 'an account-regional name has the form <prefix>-<account id>-<region>-an'),
      ),
    result: z.object({ bucket: z.string(), region: z.string(), created: z.boolean() }),
    label: (input) => `Create the bucket ${input.bucket}`,
  }),

  deleteBucket: defineOperation({
    kind: 'activity',
    summary: 'Delete a bucket, if it exists.',
    input: z.strictObject({
      bucket,
      force: z
        .boolean()
        .default(false)
        .describe('First delete its objects, old versions, delete markers and open uploads.'),
      ...accessFields,
    }),
    result: z.object({ deleted: z.boolean() }),
    label: (input) => `Delete the bucket ${input.bucket}${input.force ? ' and all that it holds' : ''}`,
  }),

  getBucketTags: defineOperation({
    kind: 'activity',
    summary: "Read a bucket's tags.",
    input: z.strictObject(bucketFields),
    result: tagsResult,
    label: (input) => `Read the tags of the bucket ${input.bucket}`,
  }),

  putBucketTags: defineOperation({
    kind: 'activity',
    summary: 'Add tags to a bucket, or change them.',
    input: z.strictObject({
      ...bucketFields,
      tags: z
        .union([z.record(tagKey, tagValue), z.array(z.strictObject({ Key: tagKey, Value: tagValue }))])
        .describe('A map such as `{"team":"data"}`, or a list of `{Key, Value}`.'),
      replace: z.boolean().default(false).describe("Remove the bucket's other tags."),
    }),
    result: tagsResult,
    label: (input) => `${input.replace ? 'Replace' : 'Add to'} the tags of the bucket ${input.bucket}`,
  }),

  deleteBucketTags: defineOperation({
    kind: 'activity',
    summary: "Remove a bucket's tags.",
    input: z.strictObject({
      ...bucketFields,
      keys: z.array(tagKey).optional().describe('The tags to remove. Default: all.'),
    }),
    result: tagsResult,
    label: (input) => `Remove ${input.keys ? 'some' : 'all'} tags of the bucket ${input.bucket}`,
  }),
};
