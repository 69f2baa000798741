// Fields that the operations on objects share.
import { z } from 'zod';
import { bucketOwner, connection, count, location, s3Location, selectionFields } from './fields.js';
import { headerName, headerValue } from './http-fields.js';
import { toEpochMs } from './instant.js';
import { isFolder, parseLocation } from './location.js';

const LONGEST_KEY_BYTES = 1024;

/** Options for a check across fields, which makes sense only once each field is right. */
export function crossCheck(
  field: string,
  error: string,
): { path: string[]; error: string; when: (payload: z.core.ParsePayload) => boolean } {
  return { path: [field], error, when: ({ issues }) => issues.length === 0 };
}

export function givenCount(...values: unknown[]): number {
  return values.filter((value) => value !== undefined).length;
}

export const keyUrl = location
  .refine((url) => parseLocation(url).key !== '', 'names a bucket and no key')
  .refine(
    (url) => new TextEncoder().encode(parseLocation(url).key).length <= LONGEST_KEY_BYTES,
    'a key may have at most 1,024 bytes',
  );
export const objectUrl = keyUrl.refine((url) => !url.endsWith('/'), 'names a folder, and one object is needed');
export const onS3 = (url: z.ZodString): z.ZodString =>
  url.refine((text) => text.startsWith('s3://'), 'expected an s3:// URL');

export const FOLDER_OR_RAW = 'end it with / to name a folder, or set `rawPrefix` to take every key that starts with it';

export function isPrefix(url: string | undefined, rawPrefix: boolean): boolean {
  return url === undefined || rawPrefix || isFolder(parseLocation(url));
}

const isoInstant = z.union([z.iso.date(), z.iso.datetime({ offset: true, local: true })]);
export const instant = z.string().refine((text) => isoInstant.safeParse(text.replace(' ', 'T')).success, {
  error: 'expected a date or time such as 2024-01-31 or 2024-01-31T08:00:00+01:00',
  abort: true,
});

export const timeRangeFields = {
  from: instant.optional().describe('Only objects modified at or after this time. With no offset, it is in UTC.'),
  to: instant.optional().describe('Only objects modified before this time.'),
};

export function isOrdered({ from, to }: { from?: string | undefined; to?: string | undefined }): boolean {
  return !from || !to || toEpochMs(from) < toEpochMs(to);
}

export const accessFields = { bucketOwner, requesterPays: selectionFields.requesterPays, connection };

export const prefixFields = {
  prefix: s3Location.describe('A folder, ending in `/`.'),
  ...selectionFields,
  ...timeRangeFields,
  connection,
};

export const userMetadata = z.record(headerName, headerValue);

/** What can be said about a new object. */
export const propertyFields = {
  contentType: z
    .string()
    .regex(/^[!-~]+\/[ -~]+$/, 'expected a type such as text/csv')
    .optional()
    .describe("The new object's content type."),
  metadata: userMetadata.optional().describe("The new object's user metadata."),
  encryption: z
    .enum(['AES256', 'aws:kms', 'aws:kms:dsse'])
    .optional()
    .describe("Server-side encryption. Default: the bucket's."),
  kmsKeyId: z.string().min(1).optional().describe('The KMS key, with `encryption` `aws:kms` or `aws:kms:dsse`.'),
  acl: z
    .enum([
      'private',
      'public-read',
      'public-read-write',
      'authenticated-read',
      'aws-exec-read',
      'bucket-owner-read',
      'bucket-owner-full-control',
    ])
    .optional()
    .describe('A canned ACL. By default none is sent.'),
  storageClass: z
    .string()
    .regex(/^[A-Z_]+$/, 'expected a class such as STANDARD_IA')
    .optional()
    .describe('The storage class. Default: STANDARD.'),
};

export type Properties = z.output<z.ZodObject<typeof propertyFields>>;

export const writeFields = {
  replace: z.boolean().default(false).describe('Overwrite an existing object. Otherwise one fails the run.'),
  ...propertyFields,
};

/** For an operation that reads from one place and writes to another. */
export const destinationAccessFields = {
  destinationConnection: connection.describe('The connection that writes. Default: `connection`.'),
  destinationBucketOwner: bucketOwner.describe("The account that must own the destination's bucket."),
};

export const propertiesAgree = z.superRefine<Properties & { destination: string }>((input, context) => {
  const refuse = (field: string, message: string): void => context.addIssue({ code: 'custom', path: [field], message });
  if ((input.encryption?.startsWith('aws:kms') ?? false) !== (input.kmsKeyId !== undefined)) {
    refuse('kmsKeyId', 'give it together with `encryption` aws:kms or aws:kms:dsse, or give neither');
  }
  for (const field of ['encryption', 'acl', 'storageClass'] as const) {
    if (input[field] && input.destination.startsWith('gs://')) refuse(field, 'applies to s3:// only');
  }
});

export const listedObject = z.object({
  url: z.string(),
  key: z.string(),
  size: count,
  etag: z.string(),
  modified: z.string(),
});
export type ObjectSummary = z.output<typeof listedObject>;
