import { isDeepStrictEqual } from 'node:util';
import type { Job, JobUpdate, WorkerType } from '@aws-sdk/client-glue';
import { ignoring } from '../../connections/aws-errors.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import { formatLocation, parseLocation } from '../../operations/location.js';
import { openStore } from '../../storage/open-store.js';
import type { ActivityContext } from '../runtime/context.js';
import { explainingGlue, glueClient } from './glue-client.js';

type JobInput = Checked<'runGlueJob'>;

const NEW_GLUE_VERSION = '5.0';

function given<Fields extends object>(fields: Fields): Partial<Fields> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<Fields>;
}

/** An update resets all that it leaves out, and Glue refuses some of what it reports itself. */
function asUpdate({
  Name: _name,
  CreatedOn: _on,
  LastModifiedOn: _at,
  AllocatedCapacity: _dpu,
  ...job
}: Job): JobUpdate {
  const { MaxCapacity: _capacity, ...byWorkers } = job;
  return job.WorkerType ? byWorkers : job;
}

function newJob({ type = 'glueetl', workerType, workers }: JobInput): JobUpdate {
  if (type === 'pythonshell') return { Command: { Name: type, PythonVersion: '3.9' } };
  const size = { WorkerType: workerType as WorkerType | undefined, NumberOfWorkers: workers };
  return { Command: { Name: type, PythonVersion: '3' }, GlueVersion: NEW_GLUE_VERSION, ...size };
}

function withWishes(job: JobUpdate, input: JobInput, ScriptLocation: string | undefined): JobUpdate {
  const { maxConcurrentRuns, glueConnections } = input;
  return {
    ...job,
    ...given({
      Command: { ...job.Command, ...given({ Name: input.type, ScriptLocation }) },
      Role: input.role && job.Role?.endsWith(`/${input.role}`) ? job.Role : input.role,
      GlueVersion: input.glueVersion,
      DefaultArguments: input.defaultArguments,
      MaxRetries: input.maxRetries,
      Connections: glueConnections && { Connections: glueConnections },
      ExecutionProperty: maxConcurrentRuns === undefined ? undefined : { MaxConcurrentRuns: maxConcurrentRuns },
    }),
  };
}

/** Where the script is or will be. Each job has its own name there, so equal file names cannot collide. */
async function locateScript(input: JobInput, context: ActivityContext): Promise<string | undefined> {
  const { job, script, scriptText, scriptFolder = '', connection } = input;
  if (scriptText !== undefined) {
    const folder = parseLocation(scriptFolder);
    const extension = { ...input.defaultArguments, ...input.arguments }['--job-language'] === 'scala' ? 'scala' : 'py';
    return formatLocation({ ...folder, key: `${folder.key}${job}.${extension}` });
  }
  if (script === undefined) return undefined;
  if (!script.startsWith('s3://')) {
    const advice = 'Start the run with dray or the client, with no template in `script`, or give its s3:// URL.';
    throw new DrayageError('InvalidInput', `A worker reads no script from its own disk (${script}). ${advice}`);
  }
  const location = parseLocation(script);
  const store = await openStore(location, { connection }, context);
  // The job's role reads the script, and the worker's need not be allowed to.
  const found = await store.head(location).catch((error: unknown) => {
    if (error instanceof DrayageError && error.type === 'AccessDenied') return true;
    throw error;
  });
  if (!found) throw new DrayageError('ObjectNotFound', `The script ${script} does not exist.`);
  return script;
}

/** Makes the job agree with what the input says of it, and leaves the rest of it alone. */
export async function defineGlueJob(
  { input, dryRun }: { input: JobInput; dryRun: boolean },
  context: ActivityContext,
): Promise<{ definition: Result<'runGlueJob'>['definition'] }> {
  const { job: JobName, scriptText, connection } = input;
  const glue = await glueClient(input, context);
  const sending = { abortSignal: context.signal };
  const [found, scriptUrl] = await Promise.all([
    glue
      .getJob({ JobName }, sending)
      .catch(ignoring('EntityNotFoundException'))
      .catch(explainingGlue(`read Glue job ${JobName}`)),
    locateScript(input, context),
  ]);
  const current = found?.Job && asUpdate(found.Job);
  if (!current && !(scriptUrl && input.role)) {
    throw new DrayageError(
      'JobNotFound',
      `There is no Glue job "${JobName}". To create it, give \`script\` and \`role\`.`,
    );
  }
  const wanted = withWishes(current ?? newJob(input), input, scriptUrl);
  const definition = !current ? 'created' : isDeepStrictEqual(current, wanted) ? 'unchanged' : 'updated';
  if (dryRun) return { definition };

  if (scriptUrl && scriptText !== undefined) {
    const location = parseLocation(scriptUrl);
    await (await openStore(location, { connection }, context)).write(location, Buffer.from(scriptText));
  }
  if (definition === 'created') {
    // If another run has just created it, the next attempt finds it.
    await glue
      .createJob({ ...wanted, Name: JobName, Role: wanted.Role, Command: wanted.Command }, sending)
      .catch(explainingGlue(`create Glue job ${JobName}`));
  } else if (definition === 'updated') {
    await glue.updateJob({ JobName, JobUpdate: wanted }, sending).catch(explainingGlue(`update Glue job ${JobName}`));
  }
  return { definition };
}
