import type { z } from 'zod';

/** The one description of an operation. Types, validation, CLI flags and the reference page derive from it. */
export interface Operation<Input extends z.ZodType = z.ZodType, Result extends z.ZodType = z.ZodType> {
  /** An `activity` is one step, `drayage.<name>`. A `workflow` has several, or waits. Both start as workflows. */
  kind: 'activity' | 'workflow';
  summary: string;
  /** Parsing must be idempotent: checked input is checked again when it is handed on. */
  input: Input;
  result: Result;
  /** One line for the Temporal UI and `dray list`, naming the source and the target. It holds no secret. */
  label(input: z.output<Input>): string;
}

export function defineOperation<Kind extends Operation['kind'], Input extends z.ZodType, Result extends z.ZodType>(
  operation: Operation<Input, Result> & { kind: Kind },
): Operation<Input, Result> & { kind: Kind } {
  return operation;
}
