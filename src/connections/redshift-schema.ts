import { z } from 'zod';
import { iamRole, warehouseFields } from '../operations/redshift-fields.js';

export const redshiftConnectionSchema = z.strictObject({
  type: z.literal('redshift'),
  ...warehouseFields,
  iamRole,
  /** The `aws` connection that calls the Data API and stages files. */
  aws: z.string().min(1).optional(),
  region: z.string().min(1).optional(),
  /** Of the Data API alone. */
  endpoint: z.url({ protocol: /^https?$/ }).optional(),
});

export type RedshiftConnection = z.output<typeof redshiftConnectionSchema>;
