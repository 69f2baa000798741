import { CancellationScope } from '@temporalio/workflow';
import type { MappingPlan } from '../../activities/mapping/plan.js';
import type { Checked } from '../../operations/catalogue.js';
import { describeSource, parseLocation } from '../../operations/location.js';
import { mergeShapes, type Shapes } from '../../operations/shapes.js';
import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { failure, withRemark } from '../runtime/failure.js';
import { fanOut } from '../runtime/fan-out.js';
import { rejectsPolicy, settleRejects } from '../runtime/rejects.js';
import type { Run } from '../runtime/run.js';
import { openStaging, stagingFolder } from '../runtime/staging.js';

function check(input: Checked<'mapFiles'>, run: Run): Promise<MappingPlan> {
  const { destination } = input;
  if (parseLocation(stagingFolder(run, input, destination)).scheme !== parseLocation(destination).scheme) {
    throw failure('InvalidInput', `\`staging\` must be a folder of the same service as ${destination}.`);
  }
  return call('planMapping', input, `Check the config and ${describeSource(input.source)}`);
}

/** Every file of a Parquet output must have the same column types, so they are settled over the whole source. */
async function survey(run: Run, { job, shards, objectCount }: MappingPlan): Promise<Shapes> {
  const progress = { phase: 'Finding the types', counted: 'objects', total: objectCount, unit: 'files' };
  return mergeShapes((await fanOut(run, 'surveyShard', { shared: job, shards, progress })).outputs);
}

export const mapFiles = defineWorkflow('mapFiles', {
  async plan(input, run) {
    const { job, layout, objectCount, bytes } = await check(input, run);
    const steps = [
      `Map and check every row of ${objectCount} file(s), staging the output as ${job.output.format}`,
      `Copy it to ${input.destination} as ${job.namePrefix}*${job.extension}, in place of this source's earlier output`,
    ];
    return { steps, objectCount, bytes, layout };
  },

  async run(input, run) {
    const { destination, connection } = input;
    const plan = await check(input, run);
    const shapes = plan.needsSurvey ? await survey(run, plan) : undefined;
    const rejects = rejectsPolicy(run, input.rejects ? input : { ...input, connection: plan.job.source.connection });
    const folder = await openStaging(run, input, destination);
    const { counts } = await fanOut(run, 'convertShard', {
      shared: { ...plan.job, shapes, rejects, folder, connection },
      shards: plan.shards,
      progress: { phase: 'Mapping', counted: 'objects', total: plan.objectCount, unit: 'files' },
    });
    const { rows = 0, files = 0 } = counts;
    const rejected = settleRejects(rejects, counts.rejected);

    run.report({ ...run.progress, phase: 'Publishing' });
    const publication = { folder, destination, connection, files, namePrefix: plan.job.namePrefix };
    // Stopping halfway would leave old and new files mixed.
    const { filesRemoved } = await CancellationScope.nonCancellable(() =>
      call('publishMapped', publication, `Publish to ${destination}`),
    ).catch((error: unknown) => {
      throw withRemark(error, `${destination} may hold part of the new output. A rerun replaces it.`);
    });
    return { rowsWritten: rows, ...rejected, filesRead: plan.objectCount, filesWritten: files, filesRemoved };
  },
});
