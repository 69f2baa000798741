// Stand-ins for what moto lacks or does too kindly: runs that stay open, fail, retry, queue, page and stop.
import { randomUUID } from 'node:crypto';
import { json, listen } from '../stand-ins/server.js';
import { startProxy } from '../support/proxy.js';
import { atEnd } from '../support/stack.js';

const PAGE = 2;
const now = () => Date.now() / 1000;

function refuse(code, message, more = {}) {
  throw Object.assign(new Error(message), { answer: json({ __type: code, message, ...more }, 400) });
}

function paged(items, token, size = PAGE) {
  const from = Number(token ?? 0);
  return [items.slice(from, from + size), from + size < items.length ? String(from + size) : undefined];
}

async function serve(answer) {
  const server = await listen((call) => {
    try {
      const action = call.headers['x-amz-target']?.split('.').at(-1);
      return json(answer(action, call.body.length > 0 ? JSON.parse(call.body) : {}, call) ?? {});
    } catch (error) {
      return error.answer ?? Promise.reject(error);
    }
  });
  atEnd(server.stop);
  return startProxy(server.url);
}

/** A run stays RUNNING until a test ends it, unless its job is in `quick`. */
export async function startGlue() {
  const [jobs, workflows, triggers, quick] = [new Map(), new Map(), new Map(), new Set()];
  const find = (known, name) => known.get(name) ?? refuse('EntityNotFoundException', `${name} not found`);
  const addRun = (JobName, fields) => {
    const JobRunState = quick.has(JobName) ? 'SUCCEEDED' : 'RUNNING';
    const run = { Id: `jr_${randomUUID()}`, JobName, Attempt: 0, StartedOn: now(), JobRunState, ...fields };
    jobs.get(JobName).runs.unshift(run);
    return run;
  };
  const setJob = (Name, job, runs = []) => {
    if (job.WorkerType && (job.MaxCapacity || job.AllocatedCapacity))
      refuse('InvalidInputException', 'Do not set Max Capacity');
    jobs.set(Name, { job: { MaxRetries: 0, ExecutionProperty: { MaxConcurrentRuns: 1 }, ...job, Name }, runs });
  };
  const jobRun = (name, id) => find(jobs, name).runs.find(({ Id }) => Id === id);
  const workflowRun = (name, id) => find(workflows, name).runs.find(({ WorkflowRunId }) => WorkflowRunId === id);
  const actions = {
    CreateJob: (job) => (jobs.has(job.Name) ? refuse('AlreadyExistsException', 'exists') : setJob(job.Name, job)),
    UpdateJob: ({ JobName, JobUpdate }) => setJob(JobName, JobUpdate, find(jobs, JobName).runs),
    GetJob: ({ JobName }) => ({
      Job: { AllocatedCapacity: 10, MaxCapacity: 10, CreatedOn: 1, ...find(jobs, JobName).job },
    }),
    StartJobRun({ JobName, ...fields }) {
      const { job, runs } = find(jobs, JobName);
      const open = runs.filter(({ JobRunState }) => /^(RUNNING|STOPPING)$/.test(JobRunState));
      if (open.length >= job.ExecutionProperty.MaxConcurrentRuns)
        refuse('ConcurrentRunsExceededException', 'Concurrent runs exceeded');
      return { JobRunId: addRun(JobName, fields).Id };
    },
    GetJobRuns({ JobName, NextToken: token }) {
      const [JobRuns, NextToken] = paged(find(jobs, JobName).runs, token);
      return { JobRuns, NextToken };
    },
    GetJobRun({ JobName, RunId }) {
      const run = jobRun(JobName, RunId);
      const answer = { JobRun: { ...run } };
      if (run.JobRunState === 'STOPPING') run.JobRunState = 'STOPPED';
      return answer;
    },
    BatchStopJobRun: ({ JobName, JobRunIds: [id] }) => void (jobRun(JobName, id).JobRunState = 'STOPPING'),
    CreateWorkflow: (workflow) => void workflows.set(workflow.Name, { workflow, runs: [] }),
    GetWorkflow: ({ Name }) => ({ Workflow: find(workflows, Name).workflow }),
    GetTriggers({ NextToken: token }) {
      const [Triggers, NextToken] = paged([...triggers.values()], token);
      return { Triggers, NextToken };
    },
    CreateTrigger(trigger) {
      if (triggers.has(trigger.Name)) refuse('AlreadyExistsException', 'exists');
      if (trigger.StartOnCreation && trigger.Type !== 'CONDITIONAL') refuse('InvalidInputException', 'Cannot start it');
      triggers.set(trigger.Name, trigger);
    },
    UpdateTrigger: ({ Name, TriggerUpdate }) => void Object.assign(find(triggers, Name), TriggerUpdate),
    DeleteTrigger: ({ Name }) => void triggers.delete(Name),
    StartWorkflowRun({ Name, RunProperties }) {
      const run = {
        WorkflowRunId: `wr_${randomUUID()}`,
        WorkflowRunProperties: RunProperties,
        StartedOn: now(),
        Status: 'RUNNING',
      };
      find(workflows, Name).runs.unshift(run);
      return { RunId: run.WorkflowRunId };
    },
    GetWorkflowRuns: ({ Name }) => ({ Runs: find(workflows, Name).runs }),
    GetWorkflowRun: ({ Name, RunId }) => ({ Run: workflowRun(Name, RunId) }),
    StopWorkflowRun: ({ Name, RunId }) => void (workflowRun(Name, RunId).Status = 'STOPPED'),
  };
  const proxy = await serve((action, input) => actions[action](input));
  return { ...proxy, jobs, workflows, triggers, quick, addRun, setJob };
}

/** `answers` maps a workgroup to what its queries come to, one after the other. Others stay RUNNING. */
export async function startAthena() {
  const [queries, answers] = [[], new Map()];
  const find = (id) => queries.find(({ QueryExecutionId }) => QueryExecutionId === id);
  const actions = {
    StartQueryExecution(query) {
      const known = queries.find(({ ClientRequestToken }) => ClientRequestToken === query.ClientRequestToken);
      if (known) return { QueryExecutionId: known.QueryExecutionId };
      const answer = answers.get(query.WorkGroup)?.shift();
      if (answer === 'full') refuse('TooManyRequestsException', 'limit', { Reason: 'CONCURRENT_QUERY_LIMIT_EXCEEDED' });
      queries.push({
        QueryExecutionId: randomUUID(),
        StatementType: 'DML',
        Status: { State: 'RUNNING' },
        ...query,
        ...answer,
      });
      return { QueryExecutionId: queries.at(-1).QueryExecutionId };
    },
    GetQueryExecution: ({ QueryExecutionId }) => ({ QueryExecution: find(QueryExecutionId) }),
    StopQueryExecution: ({ QueryExecutionId }) => void (find(QueryExecutionId).Status = { State: 'CANCELLED' }),
    GetQueryResults({ QueryExecutionId, NextToken: token, MaxResults }) {
      const { columns, rows, StatementType } = find(QueryExecutionId);
      const [page, NextToken] = paged(StatementType === 'DML' ? [columns, ...rows] : rows, token, MaxResults);
      const Rows = page.map((row) => ({ Data: row.map((cell) => (cell === null ? {} : { VarCharValue: cell })) }));
      return { ResultSet: { Rows, ResultSetMetadata: { ColumnInfo: columns.map((Name) => ({ Name })) } }, NextToken };
    },
  };
  const proxy = await serve((action, input) => actions[action](input));
  return { ...proxy, answers, queriesOf: (workgroup) => queries.filter(({ WorkGroup }) => WorkGroup === workgroup) };
}

export async function startEmr() {
  const all = [];
  const runsOf = (application) => all.filter(({ applicationId }) => applicationId === application);
  const proxy = await serve((_, input, { method, url }) => {
    const [, , applicationId, , id] = url.pathname.split('/');
    const runs = runsOf(applicationId);
    if (method === 'POST') {
      const known = runs.find(({ clientToken }) => clientToken === input.clientToken);
      if (!known) all.push({ ...input, applicationId, id: randomUUID().slice(0, 8), state: 'RUNNING' });
      return { jobRunId: (known ?? all.at(-1)).id };
    }
    const jobRun = runs.find((run) => run.id === id);
    if (method === 'DELETE') jobRun.state = 'CANCELLED';
    return id ? { jobRun } : { jobRuns: runs };
  });
  return { ...proxy, runsOf };
}
