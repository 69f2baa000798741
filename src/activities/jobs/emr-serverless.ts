import type { EMRServerless, JobDriver } from '@aws-sdk/client-emr-serverless';
import { explaining } from '../../connections/aws-errors.js';
import type { Checked } from '../../operations/catalogue.js';
import { toMinutes } from '../../operations/job-fields.js';
import type { ActivityContext } from '../runtime/context.js';
import {
  earliestStart,
  type JobRunHandle,
  type JobRunStatus,
  type JobStart,
  type Started,
  stopping,
} from './job-run.js';

const ENDED = new Set(['SUCCESS', 'FAILED', 'CANCELLED']);

type Request = Omit<Checked<'runEmrServerlessJob'>, 'checkEvery' | 'timeout'>;

function emrClient({ connection }: Pick<JobRunHandle, 'connection'>, context: ActivityContext): Promise<EMRServerless> {
  return context.connections.aws('emr-serverless', connection, async (settings) => {
    return new (await import('@aws-sdk/client-emr-serverless')).EMRServerless(settings);
  });
}

function explainingEmr(doing: string): (error: unknown) => never {
  return (error) => explaining(doing, { ResourceNotFoundException: ['JobNotFound', (error as Error).message] })(error);
}

/** Listings show a run's name and not its token, so the name ends with this. */
function markOf({ token }: JobRunHandle): string {
  return `-${token.slice(0, 20)}`;
}

function driverOf(request: Request): JobDriver {
  const { entryPoint, sparkSubmitParameters, hiveScript } = request;
  if (hiveScript) return { hive: { query: hiveScript, parameters: request.hiveParameters } };
  return { sparkSubmit: { entryPoint, entryPointArguments: request.arguments, sparkSubmitParameters } };
}

export async function checkEmrApplication(request: Request, context: ActivityContext): Promise<void> {
  await (
    await emrClient(request, context)
  )
    .getApplication({ applicationId: request.application }, { abortSignal: context.signal })
    .catch(explainingEmr(`read EMR Serverless application ${request.application}`));
}

export async function startEmrJob({ handle, request }: JobStart<Request>, context: ActivityContext): Promise<Started> {
  const { configuration, logs } = request;
  const run = {
    applicationId: handle.owner,
    clientToken: handle.token,
    name: request.name + markOf(handle),
    executionRoleArn: request.role,
    jobDriver: driverOf(request),
    configurationOverrides: {
      applicationConfiguration:
        configuration &&
        Object.entries(configuration).map(([classification, properties]) => ({ classification, properties })),
      monitoringConfiguration: logs ? { s3MonitoringConfiguration: { logUri: logs } } : undefined,
    },
    executionTimeoutMinutes: toMinutes(request.jobTimeout),
    tags: request.tags,
  };
  const { jobRunId } = await (
    await emrClient(handle, context)
  )
    .startJobRun(run, { abortSignal: context.signal })
    .catch(explainingEmr(`start a job on EMR Serverless application ${handle.owner}`));
  return { id: jobRunId };
}

export async function describeEmrJob(
  handle: JobRunHandle,
  context: ActivityContext,
): Promise<JobRunStatus & { executionSeconds?: number | undefined }> {
  const { owner: applicationId, id = '' } = handle;
  const { jobRun } = await (
    await emrClient(handle, context)
  )
    .getJobRun({ applicationId, jobRunId: id }, { abortSignal: context.signal })
    .catch(explainingEmr(`check on EMR Serverless job ${id}`));
  const state = jobRun?.state ?? 'SUBMITTED';
  return {
    id,
    state,
    ended: ENDED.has(state),
    succeeded: state === 'SUCCESS',
    message: jobRun?.stateDetails,
    progress: { note: state.toLowerCase() },
    executionSeconds: jobRun?.totalExecutionDurationSeconds,
  };
}

export const stopEmrJob = stopping({
  async find(handle, context) {
    const emr = await emrClient(handle, context);
    let nextToken: string | undefined;
    do {
      const page = await emr
        .listJobRuns({ applicationId: handle.owner, createdAtAfter: earliestStart(handle), nextToken })
        .catch(explainingEmr(`list the jobs of EMR Serverless application ${handle.owner}`));
      const found = page.jobRuns?.find(({ name }) => name?.endsWith(markOf(handle)));
      if (found) return found.id;
      ({ nextToken } = page);
    } while (nextToken);
    return undefined;
  },
  describe: describeEmrJob,
  async askToStop(handle, { id }, context) {
    await (
      await emrClient(handle, context)
    )
      .cancelJobRun({ applicationId: handle.owner, jobRunId: id }, { abortSignal: context.signal })
      .catch(explainingEmr(`cancel EMR Serverless job ${id}`));
  },
});
