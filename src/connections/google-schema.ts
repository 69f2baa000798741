import { z } from 'zod';
import { secretSchema } from './secret-schema.js';

const emulator = z.url({ protocol: /^https?$/ }).optional();

export const googleConnectionSchema = z.strictObject({
  type: z.literal('google'),
  /** The project that runs jobs and pays for them. */
  project: z.string().min(1).optional(),
  /** The JSON of a service account's key. Default: Google's default credentials. */
  credentials: secretSchema.optional(),
  /** No credentials are sent to an emulator. */
  storageEmulator: emulator,
  bigQueryEmulator: emulator,
});

export type GoogleConnection = z.output<typeof googleConnectionSchema>;
