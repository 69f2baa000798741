import { CancellationScope } from '@temporalio/workflow';
import type { ExportRequest } from '../../activities/dynamodb/export-point-in-time.js';
import type { ScanExport } from '../../activities/dynamodb/export-scan.js';
import type { TableFacts } from '../../activities/dynamodb/target.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import { formatLocation, parseLocation } from '../../operations/location.js';
import { describeRate, type RateRule } from '../../operations/protocol.js';
import { call } from '../runtime/call.js';
import { defineWorkflow } from '../runtime/define.js';
import { failure } from '../runtime/failure.js';
import { fanOut } from '../runtime/fan-out.js';
import { runRemoteJob } from '../runtime/remote-job.js';
import type { Run } from '../runtime/run.js';

const FEWEST_SEGMENTS = 4;
const MOST_SEGMENTS = 1000;
const BYTES_PER_SEGMENT = 64 * 2 ** 20;

type Input = Checked<'exportTable'>;

interface Checks {
  facts: TableFacts;
  folder: string;
  /** Absent for a point-in-time export. */
  scan?: ScanExport;
  rated: RateRule;
}

async function check(input: Input, run: Run): Promise<Checks> {
  const { table, connection, format, pointInTime, maxReadUnitsPerSecond: perSecond } = input;
  if (typeof pointInTime === 'string' && Date.parse(pointInTime) > Date.now()) {
    throw failure('InvalidInput', `pointInTime is in the future: ${pointInTime}.`);
  }
  const facts = await call('inspectTable', { table, connection }, `Check table ${table}`);
  const folder = formatLocation(parseLocation(input.destination));
  const rated = perSecond ? { ...facts.readRate, perSecond, reason: 'set by maxReadUnitsPerSecond' } : facts.readRate;
  if (pointInTime || format === 'ion') return { facts, folder, rated };

  const bySize = Math.min(MOST_SEGMENTS, Math.max(FEWEST_SEGMENTS, Math.ceil(facts.bytes / BYTES_PER_SEGMENT)));
  const writer = input.destinationConnection ?? (folder.startsWith('s3://') ? connection : undefined);
  const access = { connection: writer, bucketOwner: input.bucketOwner };
  const scan = { ...input, format, folder, access, segments: input.segments ?? bySize, stem: `export-${run.id}-` };
  await call('checkExportFolder', scan, `Check ${folder}`);
  return { facts, folder, scan, rated };
}

async function exportByScan(run: Run, scan: ScanExport, rated: RateRule): Promise<Result<'exportTable'>> {
  const { folder, table } = scan;
  const partial = `the unfinished export in ${folder}`;
  await run.janitor.watch(partial, 'removeStaging', { folder: folder + scan.stem, connection: scan.access.connection });
  run.rate = rated.perSecond;
  const {
    counts: { items = 0, objects = 0 },
  } = await fanOut(run, 'exportSegment', {
    shared: scan,
    shards: Array.from({ length: scan.segments }, (_, segment) => segment),
    progress: { phase: `Scanning ${table}`, counted: 'items', unit: 'items' },
    rated,
  });
  // Before an earlier export goes, so that no ending leaves the folder with neither.
  await run.janitor.forget(partial);
  await CancellationScope.nonCancellable(() => call('completeExport', { scan, items }, 'Mark the export complete'));
  return { itemsWritten: items, objectCount: objects, destination: folder };
}

async function exportPointInTime(run: Run, input: Input, { facts, folder }: Checks): Promise<Result<'exportTable'>> {
  const { table, connection, bucketOwner, pointInTime } = input;
  const format = input.format === 'ion' ? 'ION' : 'DYNAMODB_JSON';
  const time = typeof pointInTime === 'string' ? pointInTime : undefined;
  const request: ExportRequest = { table, connection, tableArn: facts.tableArn, folder, bucketOwner, format, time };
  const what = `the export of ${table}`;
  const { succeeded, exportArn, items, manifest, ...job } = await runRemoteJob(run, {
    ...input,
    what,
    request,
    describe: 'describeExport',
    start: (token, options) => call('startExport', { ...request, token }, `Start ${what}`, options),
  });
  if (!succeeded) throw failure('ExportFailed', `The export of ${table} failed. ${job.failure}`, { exportArn });
  const destination = manifest
    ? formatLocation({ ...parseLocation(folder), key: manifest.replace(/[^/]*$/, '') })
    : folder;
  return { itemsWritten: items, exportArn, destination };
}

export const exportTable = defineWorkflow('exportTable', {
  async plan(input, run) {
    const { scan, folder, rated } = await check(input, run);
    const how = scan
      ? `Scan ${input.table} in ${scan.segments} segments, with ${describeRate(rated)}`
      : `Have DynamoDB export ${input.table}`;
    return { steps: [how, `Write ${input.format} to ${folder}`] };
  },

  async run(input, run) {
    const checks = await check(input, run);
    return checks.scan ? exportByScan(run, checks.scan, checks.rated) : exportPointInTime(run, input, checks);
  },
});
