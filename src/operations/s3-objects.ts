import { z } from 'zod';
import { defineOperation } from './define.js';
import { count, s3Location } from './fields.js';
import {
  accessFields,
  crossCheck,
  destinationAccessFields,
  givenCount,
  keyUrl,
  objectUrl,
  onS3,
  propertiesAgree,
  propertyFields,
  writeFields,
} from './object-fields.js';

const MIB = 2 ** 20;

const encoding = z
  .string()
  .min(1)
  .optional()
  .describe('The encoding of the text, such as `windows-1252`. Default: UTF-8.');

export const copyFields = {
  metadataDirective: z
    .enum(['COPY', 'REPLACE'])
    .default('COPY')
    .describe("`REPLACE` drops the source's metadata and content type for those given here."),
  ...propertyFields,
  multipartAbove: z
    .int()
    .min(5 * MIB)
    .max(5120 * MIB)
    .optional()
    .describe('Copy in parts above this many bytes. Default: 5 GiB, the most that one call takes.'),
  ...destinationAccessFields,
};

export type CopyWishes = z.output<z.ZodObject<typeof copyFields>>;

export const directiveAgrees = z.refine<CopyWishes>(
  ({ metadataDirective, metadata, contentType }) =>
    metadataDirective === 'REPLACE' || givenCount(metadata, contentType) === 0,
  crossCheck(
    'metadataDirective',
    "must be REPLACE to give `metadata` or `contentType`; that drops all of the source's",
  ),
);

export const objectOperations = {
  createObject: defineOperation({
    kind: 'activity',
    summary: 'Write a small object from text or bytes.',
    input: z
      .strictObject({
        destination: keyUrl.describe('The object to write.'),
        text: z.string().optional().describe('The content, as text.'),
        base64: z.base64().optional().describe('The content, as bytes in base64.'),
        encoding,
        compression: z.enum(['none', 'gzip']).default('none').describe('How to compress the content.'),
        ...writeFields,
        ...accessFields,
      })
      .check(propertiesAgree)
      .refine(
        ({ text, base64 }) => givenCount(text, base64) === 1,
        crossCheck('text', 'give either `text` or `base64`'),
      )
      .refine((input) => givenCount(input.encoding, input.base64) < 2, crossCheck('encoding', 'applies to `text` only'))
      .refine(
        ({ destination, text, base64 }) => !destination.endsWith('/') || !(text || base64),
        crossCheck('destination', 'names a folder, which can hold no content of its own'),
      ),
    result: z.object({ destination: z.string(), bytes: count }),
    label: ({ destination }) => `Write ${destination}`,
  }),

  readObject: defineOperation({
    kind: 'activity',
    summary: "Return a small object's content. It is then kept in the run's history.",
    input: z
      .strictObject({
        source: objectUrl.describe('The object to read.'),
        as: z
          .enum(['text', 'base64'])
          .default('text')
          .describe('`text` is decompressed and decoded; `base64` is the stored bytes.'),
        encoding,
        maxBytes: z.int().min(1).max(MIB).default(MIB).describe('Refuse more content than this.'),
        ...accessFields,
      })
      .refine((input) => input.as === 'text' || !input.encoding, crossCheck('encoding', 'applies to text only')),
    result: z.object({
      text: z.string().optional(),
      base64: z.string().optional(),
      bytes: count,
      etag: z.string(),
      contentType: z.string().optional(),
    }),
    label: ({ source }) => `Read ${source}`,
  }),

  copyObject: defineOperation({
    kind: 'activity',
    summary: 'Copy one object of any size, with its metadata and tags.',
    input: z
      .strictObject({
        source: onS3(objectUrl).describe('The object to copy.'),
        destination: s3Location.describe('The object to write or overwrite, or a folder to put it in.'),
        versionId: z.string().min(1).optional().describe("The source's version. Default: the latest."),
        ...copyFields,
        ...accessFields,
      })
      .check(propertiesAgree, directiveAgrees),
    result: z.object({ objectCount: count, bytes: count, destination: z.string() }),
    label: ({ source, destination }) => `Copy ${source} to ${destination}`,
  }),
};
