import { z } from 'zod';
import { DURATION_PATTERN, toMs } from './duration.js';
import { LOCATION_PATTERN } from './location.js';

const DURATION_HINT = "expected a duration with its unit, such as '30s', '10m' or '1h'";

export const duration = z.string(DURATION_HINT).regex(DURATION_PATTERN, { error: DURATION_HINT, abort: true });
export const positiveDuration = duration.refine((text) => toMs(text) > 0, 'must be longer than zero');

export const location = z
  .string()
  .regex(LOCATION_PATTERN, { error: 'expected a URL such as s3://bucket/key', abort: true });
export const s3Location = location.refine((url) => url.startsWith('s3://'), 'expected an s3:// URL');
export const folder = location.refine(
  (url) => url.endsWith('/') || url.split('/').length === 3,
  'expected a folder: end the URL with /',
);

export const count = z.int().nonnegative();

export const connection = z
  .string()
  .min(1)
  .optional()
  .describe('A named connection from the config file. Default: the one named `default`, else the environment.');

export const bucketOwner = z
  .string('expected a 12-digit account id, in quotes')
  .regex(/^\d{12}$/, 'expected a 12-digit account id')
  .optional()
  .describe('The account that must own the bucket.');

export const staging = folder
  .optional()
  .describe(
    "A folder for the run's temporary objects. Default: the config's, else `.drayage/` in the source's bucket.",
  );

export const rejects = folder
  .optional()
  .describe("A folder for the rows that `maxBadRows` sets aside. Default: `.drayage/rejects/` in the source's bucket.");

/** How a folder or a prefix picks its objects. */
export const selectionFields = {
  match: z.string().min(1).optional().describe('A glob that narrows a folder. `*` stays in one level, `**` crosses.'),
  rawPrefix: z.boolean().default(false).describe('Take every key that starts with the given one, as S3 does.'),
  bucketOwner,
  requesterPays: z.boolean().default(false).describe('Accept the charges of a requester-pays bucket.'),
};

export const sourceFields = {
  source: z
    .union([location, z.array(location).min(1).max(1000)])
    .describe('One object, a folder (ending in `/`), or a list of these.'),
  ...selectionFields,
};

/** The fields of `sourceFields`, and the connection that reads them. */
export interface SourceSpec {
  source: string | string[];
  match?: string | undefined;
  rawPrefix?: boolean;
  bucketOwner?: string | undefined;
  requesterPays?: boolean;
  connection?: string | undefined;
}

export const sensorFields = {
  checkEvery: positiveDuration.default('1m').describe('The time between checks.'),
  timeout: positiveDuration.default('7d').describe('How long to wait in all.'),
  softTimeout: z.boolean().default(false).describe('At the timeout, return `timedOut: true` instead of failing.'),
};

export const remoteJobFields = {
  checkEvery: positiveDuration.default('30s').describe('The longest time between checks; the first ones come sooner.'),
  timeout: positiveDuration.default('24h').describe('How long to wait for the job.'),
};
