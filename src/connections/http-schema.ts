import { z } from 'zod';

export const httpConnectionSchema = z.strictObject({ type: z.literal('http') });
