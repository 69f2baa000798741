import { z } from 'zod';

export const secretSchema = z.union(
  [
    z.string().min(1),
    z.strictObject({ env: z.string().min(1) }),
    z.strictObject({ file: z.string().min(1) }),
    z.strictObject({
      secretsManager: z.string().min(1),
      /** A field of a JSON secret. */
      key: z.string().min(1).optional(),
    }),
  ],
  'expected text, { env }, { file } or { secretsManager, key? }',
);

export type Secret = z.output<typeof secretSchema>;
