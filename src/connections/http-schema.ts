import { z } from 'zod';
import { positiveDuration } from '../operations/fields.js';
import { headerName, httpHeaders } from '../operations/http-fields.js';
import { secretSchema } from './secret-schema.js';

const auth = z.union(
  [
    z.strictObject({ header: headerName, prefix: z.string().default(''), secret: secretSchema }),
    z.strictObject({ query: z.string().min(1), secret: secretSchema }),
    z.strictObject({ username: z.string(), secret: secretSchema }),
  ],
  'expected { header, prefix?, secret }, { query, secret } or { username, secret }',
);

export const httpConnectionSchema = z.strictObject({
  type: z.literal('http'),
  /** May be a secret, as a webhook's URL is. */
  baseUrl: secretSchema,
  /** Sent to the origin of `baseUrl` only, as are `headers`. */
  auth: auth.optional(),
  headers: httpHeaders.default({}),
  verifyTls: z.boolean().default(true),
  caBundle: z.string().min(1).optional(),
  proxy: secretSchema.optional(),
  /** The longest silence, from connecting to the last byte. */
  readTimeout: positiveDuration.optional(),
});

export type HttpConnection = z.output<typeof httpConnectionSchema>;

/** These belong to the worker and not to a connection, since whoever starts a run can leave the connection out. */
export const httpConfigFields = {
  http: z
    .strictObject({
      allowLinkLocal: z.boolean().default(false),
      blockedNetworks: z.array(z.union([z.cidrv4(), z.cidrv6()], 'expected a network such as 10.0.0.0/8')).default([]),
    })
    .prefault({}),
};

export type AddressRules = z.output<typeof httpConfigFields.http>;
