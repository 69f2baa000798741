import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { defineTaskType, startWorker, z } from '../../src/worker.js';
import { atEnd, deploy, scratchFolder, stack, unique } from '../support/stack.js';

const handlers = new Map();

/** A task whose work is a function of the test. `calls` has the value of each call. */
export function step(handler = (value) => value, value = null) {
  const id = unique('step');
  const task = { run: 'step', with: { id, value } };
  const calls = [];
  handlers.set(id, (given, context) => {
    calls.push(given);
    return handler(given, context);
  });
  return Object.defineProperty(task, 'calls', { value: calls });
}

export const fail = (message) => () => Promise.reject(new Error(message));

export const statesOf = ({ tasks }) =>
  Object.fromEntries(Object.entries(tasks).map(([name, { state }]) => [name, state]));

const taskTypes = {
  step: defineTaskType({
    input: z.object({ id: z.string(), value: z.unknown() }),
    run: ({ id, value }, context) => handlers.get(id)(value, context),
  }),
};

export function awsConnection(endpoint = stack.aws.endpoint) {
  const { accessKeyId, secretAccessKey } = stack.aws.credentials;
  return { endpoint, region: stack.aws.region, accessKeyId, secretAccessKey };
}

/** A deployment whose worker runs in this process, so that it can have task types. */
export async function deployHere(given = {}) {
  const config = { alerts: [], ...given, connections: { default: awsConnection(), ...given.connections } };
  const deployment = await deploy({ config, workers: 0 });
  const worker = await startWorker({ ...stack.temporal, taskQueue: deployment.taskQueue, config, taskTypes });
  const { drayage } = deployment;
  atEnd(() => worker.stop());
  atEnd(async () => {
    for (const { scheduleId } of await drayage.pipelines.list())
      await drayage.temporal.schedule.getHandle(scheduleId).delete();
  });
  const start = (tasks, { input, ...rest } = {}) =>
    drayage.start('runPipeline', { definition: { name: 'test', tasks, ...rest }, ...input });
  return { ...deployment, start, run: async (...args) => (await start(...args)).result() };
}

export async function writePipeline(pipeline, folder) {
  const file = join(folder ?? (await scratchFolder()), `${pipeline.name}.yaml`);
  await writeFile(file, stringify(pipeline, { aliasDuplicateObjects: false }));
  return file;
}
