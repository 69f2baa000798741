import { SQS } from '@aws-sdk/client-sqs';
import pMap from 'p-map';
import { inputOf } from '../../src/client/history.js';
import { writePipeline } from '../pipelines/support.js';
import { atEnd, deploy, scratchFolder, stack, unique } from '../support/stack.js';

const byText = (left, right) => (String(left) < String(right) ? -1 : 1);

export const sqs = new SQS(stack.aws);

export async function makeQueue(Attributes = {}) {
  const name = unique('queue');
  const { QueueUrl } = await sqs.createQueue({
    QueueName: name,
    Attributes: { VisibilityTimeout: '2', ...Attributes },
  });
  return {
    name,
    url: QueueUrl,
    async send(...bodies) {
      const entries = bodies.map((MessageBody, at) => ({ Id: String(at), MessageBody }));
      while (entries.length > 0) await sqs.sendMessageBatch({ QueueUrl, Entries: entries.splice(0, 10) });
    },
    size: async () => {
      const { Attributes: counts } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] });
      return Number(counts.ApproximateNumberOfMessages) + Number(counts.ApproximateNumberOfMessagesNotVisible);
    },
  };
}

/** A deployment whose triggers end with the test file. */
export async function deployTriggers(options) {
  const deployment = await deploy(options);
  const { drayage, taskQueue } = deployment;
  const { workflow } = drayage.temporal;
  const list = async (query) => {
    const found = [];
    for await (const execution of workflow.list({ query: `TaskQueue = '${taskQueue}' AND ${query}` }))
      found.push(execution);
    return found;
  };
  atEnd(async () => {
    for (const { workflowId } of await list("ExecutionStatus = 'Running'"))
      await workflow
        .getHandle(workflowId)
        .terminate()
        .catch(() => undefined);
  });

  /** Syncs a pipeline with this trigger. `sync` does so again, with other fields. */
  const watch = async (trigger, fields = {}) => {
    const [name, folder] = [unique('pipeline'), await scratchFolder()];
    const sync = async (changes = {}) => {
      const tasks = { see: { run: 'noop', with: { value: '{{ event.objects.size }}' } } };
      const [{ problem }] = await drayage.pipelines.sync([
        await writePipeline({ name, trigger, tasks, ...fields, ...changes }, folder),
      ]);
      if (problem) throw new Error(problem);
    };
    await sync();
    const runs = () => list(`WorkflowType = 'runPipeline' AND WorkflowId STARTS_WITH '${taskQueue}:${name}-'`);
    const events = async () =>
      pMap(await runs(), async ({ workflowId }) => (await inputOf(drayage.temporal, workflowId)).event, {
        concurrency: 8,
      });
    const batches = async () =>
      (await events()).map(({ objects }) => objects.map(({ key }) => key).sort(byText)).sort(byText);
    return {
      name,
      sync,
      runs,
      events,
      batches,
      keys: async () => (await batches()).flat().sort(byText),
      id: `${taskQueue}:${name}`,
    };
  };
  const statusOf = async (id) => (await workflow.getHandle(id).describe()).status.name;
  return { ...deployment, watch, list, statusOf };
}
