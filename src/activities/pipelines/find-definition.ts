import { isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { besideFile, isUrl } from '../../client/pipeline-file.js';
import { findSynced, notSynced } from '../../client/pipeline-schedule.js';
import { pipelineTablesSchema } from '../../connections/pipeline-schema.js';
import type { Checked } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import { parseLocation } from '../../operations/location.js';
import { aheadOfRun, toPipeline } from '../../pipelines/check.js';
import { pipelineFromYaml } from '../../pipelines/from-yaml.js';
import { type Finder, type Found, inlinePipelines } from '../../pipelines/nesting.js';
import { MAX_VALUE_BYTES } from '../../pipelines/packing.js';
import { invalidPipeline } from '../../pipelines/problems.js';
import { compileLoneJob } from '../../pipelines/tables/compile.js';
import { openStore } from '../../storage/open-store.js';
import type { ActivityContext } from '../runtime/context.js';
import { ownDeployment } from './values.js';

async function fromBucket(file: string, context: ActivityContext): Promise<Found> {
  if (!isUrl(file)) {
    throw invalidPipeline(
      `A worker reads no pipeline from its own disk. Start ${file} with dray or the client, or give its URL in a bucket.`,
    );
  }
  const location = parseLocation(file);
  const store = await openStore(location, {}, context);
  const object = await store.head(location);
  if (!object) throw new DrayageError('PipelineNotFound', `There is no object ${file}.`);
  if (object.size > MAX_VALUE_BYTES) throw invalidPipeline(`${file} is over 64 MB, which is the most for a pipeline.`);
  const bytes = await buffer(await store.read(location));
  if (!isUtf8(bytes)) throw invalidPipeline(`${file} is not UTF-8 text.`);
  const pipeline = pipelineFromYaml(new TextDecoder().decode(bytes), file, (read) =>
    aheadOfRun({ ...read, schedule: undefined }),
  );
  return { pipeline, key: file };
}

async function fromTables(job: string, { config, connections }: ActivityContext): Promise<Found | undefined> {
  const { readPipelineTables } = await import('../../connections/read-pipeline-tables.js');
  const items = await readPipelineTables(config.pipelineTables ?? pipelineTablesSchema.parse({}), connections);
  const pipeline = compileLoneJob(items, job);
  return pipeline && { pipeline, key: pipeline.origin ?? job };
}

/** The pipeline that an input names, with all that its tasks name written in. Its `key` is a schedule's id if it is synced. */
export async function findDefinition(
  input: Checked<'runPipeline'>,
  environment: string | undefined,
  context: ActivityContext,
): Promise<Found | undefined> {
  const target = ownDeployment(environment);
  const find = async (...[field, value, from]: Parameters<Finder>): Promise<Found> => {
    if (field === 'file') return fromBucket(isUrl(from) ? besideFile(value, from) : value, context);
    const synced = field === 'name' ? await findSynced(target, value) : undefined;
    if (synced) return { pipeline: synced.pipeline, key: synced.scheduleId };
    const job = field === 'job' || context.config.pipelineTables ? await fromTables(value, context) : undefined;
    if (job) return job;
    throw field === 'name'
      ? notSynced(target, value)
      : new DrayageError('PipelineNotFound', `The job table has no job "${value}".`);
  };
  const field = (['file', 'name', 'job'] as const).find((source) => input[source] !== undefined);
  const given = input.definition && toPipeline(input.definition);
  const found = field ? await find(field, String(input[field]), '') : given && { pipeline: given, key: '' };
  return found && { pipeline: await inlinePipelines(found, find), key: found.key };
}
