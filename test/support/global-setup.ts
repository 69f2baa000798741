import { startStack } from '../../src/sandbox/stack.js';
import { recordHistories } from '../upgrades/record.js';

/** One Temporal and one local AWS for all test files. Each file has task queues, buckets and tables of its own. */
export default async function setUp(project) {
  const { stop, ...stack } = await startStack();
  project.provide('stack', stack);
  return async () => {
    await (process.env.RELEASE ? recordHistories(stack.temporal, process.env.RELEASE).finally(stop) : stop());
  };
}
