// Pipelines of 5,000 tasks against Temporal's history limits (51,200 events, 50 MB).
import { shape } from './pipelines/shapes.js';
import { deploy, seconds } from './support/harness.js';

const TASKS = 5000;

export default async function (): Promise<void> {
  const { client: drayage } = await deploy({});
  for (const kind of ['fan', 'chain'] as const) {
    let succeeded = 0;
    const took = await seconds(async () => {
      const { tasks } = await drayage.run('runPipeline', { definition: shape(kind, TASKS) }, { id: kind });
      succeeded = Object.values(tasks).filter(({ state }) => state === 'succeeded').length;
    });
    const histories = [];
    for await (const { runId } of drayage.temporal.workflow.list({ query: `WorkflowId = '${kind}'` })) {
      histories.push(await drayage.temporal.workflow.getHandle(kind, runId).describe());
    }
    const events = Math.max(...histories.map(({ historyLength }) => historyLength));
    const megabytes = Math.max(...histories.map(({ historySize = 0 }) => historySize)) / 2 ** 20;
    const longest = `the longest has ${events} events and ${megabytes.toFixed(1)} MB`;
    console.log(
      `${kind}: ${succeeded} of ${TASKS} tasks in ${took.toFixed(1)} s, over ${histories.length} histories; ${longest}`,
    );
  }
}
