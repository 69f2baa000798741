import { z } from 'zod';
import { isOperationName } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';

export interface TaskContext {
  /** Aborts at the task's timeout, on cancel, and when the worker shuts down. */
  signal: AbortSignal;
  /** The same on every try of this task in this run. A try that a crash cut short is made again. */
  idempotencyKey: string;
  /** From 1. */
  attempt: number;
  environment: string | undefined;
}

/** Code of your own that pipelines can run. What `run` returns is the task's result, and must be JSON. */
export interface TaskType<Input extends z.ZodType = z.ZodType> {
  input: Input;
  run(input: z.output<Input>, context: TaskContext): unknown;
}

export interface TaskTypeOptions {
  /** By the name that a task's `run`, or an item's `task_type`, gives. */
  taskTypes?: Record<string, TaskType> | undefined;
}

/** Lets TypeScript work out the type of `run`'s input. */
export function defineTaskType<Input extends z.ZodType>(taskType: TaskType<Input>): TaskType<Input> {
  return taskType;
}

const strictSchemas = new WeakMap<z.ZodType, z.ZodType>();

/** A plain `z.object` would drop a mistyped field without a word. */
function strictly(schema: z.ZodType): z.ZodType {
  if (!(schema instanceof z.ZodObject) || schema.def.catchall) return schema;
  const strict = strictSchemas.get(schema) ?? schema.strict();
  strictSchemas.set(schema, strict);
  return strict;
}

export function taskTypeSchemas({ taskTypes = {} }: TaskTypeOptions): Map<string, z.ZodType> {
  const taken = Object.keys(taskTypes).find(isOperationName);
  if (taken) throw new DrayageError('InvalidConfig', `The task type "${taken}" has an operation's name. Rename it.`);
  return new Map(Object.entries(taskTypes).map(([name, { input }]) => [name, strictly(input)]));
}
