import type { WorkflowRun } from '@aws-sdk/client-glue';
import { ignoring } from '../../connections/aws-errors.js';
import type { ActivityContext } from '../runtime/context.js';
import { explainingGlue, glueClient, MARKER, recentRuns } from './glue-client.js';
import { type JobRunHandle, type JobRunStatus, type JobStart, type Started, stopping } from './job-run.js';

const ENDED = new Set(['COMPLETED', 'STOPPED', 'ERROR']);

async function findMarked(handle: JobRunHandle, context: ActivityContext): Promise<string | undefined> {
  const glue = await glueClient(handle, context);
  const runs = await recentRuns(handle, async (NextToken) => {
    const page = await glue
      .getWorkflowRuns({ Name: handle.owner, NextToken }, { abortSignal: context.signal })
      .catch(explainingGlue(`list the runs of Glue workflow ${handle.owner}`));
    return [page.Runs, page.NextToken];
  });
  return runs.findLast((run) => run.WorkflowRunProperties?.[MARKER] === handle.token)?.WorkflowRunId;
}

export async function startGlueWorkflowRun(
  { handle, request }: JobStart<{ properties?: Record<string, string> | undefined }>,
  context: ActivityContext,
): Promise<Started> {
  const id = await findMarked(handle, context);
  if (id) return { id };
  const glue = await glueClient(handle, context, { retries: false });
  const RunProperties = { ...request.properties, [MARKER]: handle.token };
  const started = await glue
    .startWorkflowRun({ Name: handle.owner, RunProperties }, { abortSignal: context.signal })
    .catch(ignoring('ConcurrentRunsExceededException'))
    .catch(explainingGlue(`start Glue workflow ${handle.owner}`));
  return { id: started?.RunId };
}

/** A workflow is COMPLETED even when its jobs fail. A job that succeeded on a retry has not failed. */
function failuresIn({ Graph, Statistics = {} }: WorkflowRun): string[] {
  const attempts = (Graph?.Nodes ?? []).map(({ Name, JobDetails, CrawlerDetails }) => [
    ...(JobDetails?.JobRuns ?? []).map(({ JobRunState: State, ErrorMessage }) => ({ Name, State, ErrorMessage })),
    ...(CrawlerDetails?.Crawls ?? []).map(({ State, ErrorMessage }) => ({ Name, State, ErrorMessage })),
  ]);
  if (attempts.flat().length === 0) {
    const { FailedActions = 0, TimeoutActions = 0, StoppedActions = 0, ErroredActions = 0 } = Statistics;
    const failed = FailedActions + TimeoutActions + StoppedActions + ErroredActions;
    return failed > 0 ? [`${failed} of its actions did not succeed.`] : [];
  }
  return attempts
    .filter((ofNode) => !ofNode.some(({ State }) => State === 'SUCCEEDED'))
    .flatMap((ofNode) => ofNode.slice(0, 1))
    .map(({ Name, State, ErrorMessage }) => `${Name} ended ${State}${ErrorMessage ? `: ${ErrorMessage}` : '.'}`);
}

export async function describeGlueWorkflowRun(
  handle: JobRunHandle,
  context: ActivityContext,
): Promise<JobRunStatus & { actionsSucceeded: number }> {
  const { owner: Name, id = '' } = handle;
  const glue = await glueClient(handle, context);
  const { Run: run = {} } = await glue
    .getWorkflowRun({ Name, RunId: id, IncludeGraph: true }, { abortSignal: context.signal })
    .catch(explainingGlue(`check on run ${id} of Glue workflow ${Name}`));
  const { Status: state = 'RUNNING', Statistics: { SucceededActions: done = 0, TotalActions: total } = {} } = run;
  const ended = ENDED.has(state);
  const failures = ended ? [run.ErrorMessage || [], failuresIn(run)].flat() : [];
  return {
    id,
    state,
    ended,
    succeeded: state === 'COMPLETED' && failures.length === 0,
    message: failures.join('\n'),
    progress: { done, total, unit: 'actions' },
    actionsSucceeded: done,
  };
}

export const stopGlueWorkflowRun = stopping({
  find: findMarked,
  describe: describeGlueWorkflowRun,
  async askToStop(handle, { id }, context) {
    await (
      await glueClient(handle, context)
    )
      .stopWorkflowRun({ Name: handle.owner, RunId: id }, { abortSignal: context.signal })
      .catch(ignoring('IllegalWorkflowStateException'))
      .catch(explainingGlue(`stop run ${id} of Glue workflow ${handle.owner}`));
  },
});
