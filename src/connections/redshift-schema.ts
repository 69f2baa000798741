import { z } from 'zod';

export const redshiftConnectionSchema = z.strictObject({ type: z.literal('redshift') });
