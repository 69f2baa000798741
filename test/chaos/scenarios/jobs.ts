import { SQS } from '@aws-sdk/client-sqs';
import { expect } from 'vitest';
import { s3 } from '../../support/aws.js';
import { stack } from '../../support/stack.js';

const ROLE = 'arn:aws:iam::123456789012:role/jobs';
const pace = { checkEvery: '500ms' };

/**
 * A job that `finish` ends after a few looks at it. If its run is to be stopped, it goes on for longer than that takes.
 * It must start once, and must not be left running.
 */
function runsOnce({ name, ending, watch }, input, { states, finish, mayStay = false }) {
  let callsLeft = ending ? 40 : 5;
  watch(() => {
    if (--callsLeft <= 0 && states().includes('RUNNING')) finish();
  });
  return {
    input: { ...input, ...pace, connection: name },
    completed: () => expect(states()).toEqual([expect.stringMatching(/^(SUCC|COMPLETED)/)]),
    stopped() {
      expect(states().length).toBeLessThanOrEqual(1);
      if (!mayStay) expect(states()).not.toContain('RUNNING');
    },
  };
}

function makeGlueJob({ glue }, job) {
  const Command = { Name: 'glueetl', ScriptLocation: 's3://a/b.py' };
  glue.setJob(job, { Role: 'glue', Command, ExecutionProperty: { MaxConcurrentRuns: 9 } });
  return glue.jobs.get(job).runs;
}

export const jobScenarios = {
  async runGlueJob(world) {
    const runs = makeGlueJob(world, world.name);
    const input = { job: world.name, scriptText: 'print(1)', scriptFolder: await world.bucket() };
    return runsOnce(world, input, {
      states: () => runs.map(({ JobRunState }) => JobRunState),
      finish: () => (runs[0].JobRunState = 'SUCCEEDED'),
    });
  },

  runGlueWorkflow(world) {
    const runs = [];
    world.glue.workflows.set(world.name, { workflow: { Name: world.name }, runs });
    const job = { states: () => runs.map(({ Status }) => Status), finish: () => (runs[0].Status = 'COMPLETED') };
    return runsOnce(world, { workflow: world.name }, job);
  },

  runAthenaQuery(world) {
    const queries = () => world.athena.queriesOf(world.name);
    const job = {
      states: () => queries().map(({ Status }) => Status.State),
      finish: () => Object.assign(queries()[0], { Status: { State: 'SUCCEEDED' }, columns: ['a'], rows: [['1']] }),
      // Athena cannot find a query by its token, so one whose id never arrived is out of reach.
      mayStay: ['terminate', 'refusal'].includes(world.ending),
    };
    return runsOnce(world, { sql: 'SELECT 1 AS a', workgroup: world.name }, job);
  },

  runEmrServerlessJob(world) {
    const application = world.name.replaceAll('-', '');
    const runs = () => world.emr.runsOf(application);
    const job = { states: () => runs().map(({ state }) => state), finish: () => (runs()[0].state = 'SUCCESS') };
    return runsOnce(world, { application, role: ROLE, entryPoint: 's3://a/b.py' }, job);
  },

  async createGlueWorkflow(world) {
    const { name, glue } = world;
    const jobs = [`${name}-a`, `${name}-b`];
    for (const job of jobs) makeGlueJob(world, job);
    const triggers = () => [...glue.triggers.values()].filter(({ WorkflowName }) => WorkflowName === name);
    return {
      input: { workflow: name, jobs, event: { folder: await world.bucket(), role: ROLE }, connection: name },
      completed: () => expect(triggers().map(({ Type }) => Type)).toEqual(['CONDITIONAL', 'EVENT']),
    };
  },

  setUpTriggerQueue: async ({ name, bucket }) => ({
    input: { folder: await bucket(), queue: name, connection: name },
    async completed({ queueUrl }) {
      const { QueueConfigurations } = await s3.getBucketNotificationConfiguration({ Bucket: name });
      const { Attributes } = await new SQS(stack.aws).getQueueAttributes({
        QueueUrl: queueUrl,
        AttributeNames: ['All'],
      });
      expect([QueueConfigurations.length, JSON.parse(Attributes.Policy).Statement.length]).toEqual([1, 1]);
    },
  }),
};
