import type { z } from 'zod';
import { DrayageError } from './errors.js';

/** Runs a parser as a check on one field, and passes its refusal on. */
export function checkWith(parse: () => unknown, field: string | undefined, context: z.RefinementCtx): void {
  try {
    parse();
  } catch (error) {
    if (!(error instanceof DrayageError)) throw error;
    context.addIssue({ code: 'custom', path: field ? [field] : [], message: error.message });
  }
}
