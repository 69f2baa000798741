import { z } from 'zod';
import { toMs } from './duration.js';
import { folder, positiveDuration } from './fields.js';
import { onS3 } from './object-fields.js';

export const s3Folder = onS3(folder);

export const roleArn = z.string().regex(/^arn:[\w-]+:iam::\d{12}:role\/\S+$/, 'expected the ARN of a role');

/** Services take text, and YAML reads `10` and `true` as a number and a boolean. */
export const textValue = z.union([z.string(), z.number(), z.boolean()]).transform(String);

export const jobTimeout = positiveDuration
  .optional()
  .describe("The service's own limit on the run, which holds even with no worker. It counts in whole minutes.");

export function toMinutes(duration: string | undefined): number | undefined {
  return duration === undefined ? undefined : Math.ceil(toMs(duration) / 60_000);
}
