import { z } from 'zod';
import { positiveDuration } from '../operations/fields.js';
import { secretSchema } from './secret-schema.js';

export const awsConnectionSchema = z
  .strictObject({
    type: z.literal('aws'),
    region: z.string().min(1).optional(),
    profile: z.string().min(1).optional(),
    accessKeyId: secretSchema.optional(),
    secretAccessKey: secretSchema.optional(),
    sessionToken: secretSchema.optional(),
    roleArn: z.string().startsWith('arn:').optional(),
    externalId: secretSchema.optional(),
    endpoint: z.url({ protocol: /^https?$/ }).optional(),
    verifyTls: z.boolean().default(true),
    caBundle: z.string().min(1).optional(),
    /** A secret, as a proxy's URL may hold a password. */
    proxy: secretSchema.optional(),
    connectTimeout: positiveDuration.default('10s'),
    /** The longest silence on an open connection. */
    readTimeout: positiveDuration.default('60s'),
  })
  .refine((aws) => !aws.accessKeyId === !aws.secretAccessKey, 'give both accessKeyId and secretAccessKey, or neither')
  .refine((aws) => !(aws.profile && aws.accessKeyId), 'give a profile or keys, not both');

export type AwsConnection = z.output<typeof awsConnectionSchema>;
