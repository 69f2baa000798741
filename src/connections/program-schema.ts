import { z } from 'zod';
import { secretSchema } from './secret-schema.js';

const commandLine = z.union([z.string().min(1), z.array(z.string()).min(1)]);

const program = z.strictObject({
  /** A path, or a list of it and its first arguments. No shell reads it. */
  command: commandLine,
  /** Added to the worker's environment. */
  env: z.record(z.string().min(1), secretSchema).default({}),
  cwd: z.string().min(1).optional(),
});

export type ProgramConfig = z.output<typeof program>;

export const programConfigFields = {
  /** The only programs that a run can start. */
  programs: z.record(z.string(), z.union([commandLine, program])).default({}),
};
