import { z } from 'zod';

export const googleConnectionSchema = z.strictObject({ type: z.literal('google') });
