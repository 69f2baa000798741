import { once } from 'node:events';
import { ApplicationFailure } from '@temporalio/activity';
import { DrayageError } from '../../operations/errors.js';
import type { Owner } from '../../operations/pipelines.js';
import { validate } from '../../operations/validate.js';
import type { Held } from '../../pipelines/run-state.js';
import type { ActivityContext } from '../runtime/context.js';
import { type TaskContext, taskTypeSchemas } from './registered.js';
import { valueStore } from './values.js';

interface RegisteredCall extends Omit<TaskContext, 'signal'> {
  type: string;
  input: Held<unknown>;
  owner: Owner;
}

/** Temporal tries this again only after a crash. After an error, the task's own `retries` decide. */
export async function runRegisteredTask(call: RegisteredCall, context: ActivityContext): Promise<Held<unknown>> {
  const { type, input: held, owner, ...task } = call;
  const { registered, signal } = context;
  const [schema, taskType] = [taskTypeSchemas(registered).get(type), registered.taskTypes?.[type]];
  // Another worker of the fleet may have it.
  if (!schema || !taskType) throw new Error(`This worker has no task type "${type}".`);
  const store = await valueStore(context);
  const input = validate(schema, structuredClone(await store.read(held)), `The input of ${type}`);
  signal.throwIfAborted();
  const work = async (): Promise<unknown> => taskType.run(input, { ...task, signal });
  // Code that ignores its signal must not outlast its timeout.
  const aborted = once(signal, 'abort').then(() => signal.throwIfAborted());
  const result = await Promise.race([work(), aborted]).catch((error: unknown) => {
    const { name, message } = error instanceof Error ? error : new Error(String(error));
    const stated = error instanceof DrayageError || error instanceof ApplicationFailure ? error.type : undefined;
    const final = error instanceof DrayageError || (error instanceof ApplicationFailure && error.nonRetryable === true);
    throw new DrayageError(stated ?? name, message, { final });
  });
  try {
    JSON.stringify(result);
  } catch (error) {
    throw new DrayageError('InvalidResult', `${type} ran, and its result is not JSON: ${(error as Error).message}`, {
      final: true,
    });
  }
  return store.hold(result, owner);
}

export function listTaskTypes(_: unknown, { registered }: ActivityContext): string[] {
  return [...taskTypeSchemas(registered).keys()];
}
