// How a source reaches ImportTable: in place, as staged copies, or as staged items.
import { workflowInfo } from '@temporalio/workflow';
import type { ImportSourcePlan } from '../../activities/dynamodb/import-source.js';
import type { ImportRequest } from '../../activities/dynamodb/imports.js';
import type { ItemSource } from '../../activities/dynamodb/source-items.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import type { LoadSource } from '../../operations/dynamodb-load.js';
import { describeSource } from '../../operations/location.js';
import { DRY_RUN_WORKFLOW } from '../../operations/protocol.js';
import type { NativeImport, TableKeys } from '../../records/index.js';
import { call } from '../runtime/call.js';
import { fanOut } from '../runtime/fan-out.js';
import type { Run } from '../runtime/run.js';
import { adviseOnStaging, openStaging } from '../runtime/staging.js';
import { checkItems, firstUrl, refuseStagingOutsideS3, sourceOf, stageItems } from './source-items.js';

const MOST_OBJECTS = 50_000;

export type ImportInput = LoadSource &
  Pick<Checked<'importToNewTable'>, 'table' | 'checkEveryRow' | 'staging' | 'checkEvery' | 'timeout'>;

export type Route = { from: ItemSource; plan: ImportSourcePlan } & (
  | { staged: 'nothing'; native: NativeImport; prefix: string; stagingReason?: undefined }
  | { staged: 'copies'; native: NativeImport; stagingReason: string }
  | { staged: 'converted'; stagingReason: string }
);

export interface ReadySource {
  request: Pick<ImportRequest, 'prefix' | 'bucketOwner' | keyof NativeImport>;
  /** How many items were staged, if we read them. */
  items?: number;
  result: Pick<Result<'importToNewTable'>, 'staged' | 'stagingReason' | 'duplicates' | 'rejected' | 'rejects'>;
}

function reasonInInput(input: ImportInput, { objectCount }: ImportSourcePlan): string | undefined {
  if (input.checkEveryRow) return 'checkEveryRow is set';
  if (input.maxBadRows) return 'DynamoDB cannot set bad rows aside';
  if (objectCount > MOST_OBJECTS) return `an import takes at most ${MOST_OBJECTS} objects`;
  const elsewhere = [input.source].flat().some((url) => !url.startsWith('s3://'));
  if (elsewhere || input.sourceConnection || input.requesterPays) return 'DynamoDB cannot reach the source itself';
  return undefined;
}

/** Lists the source and reads its files' heads. `viaTempTable` means that the table of the import has no indexes. */
export async function chooseRoute(
  run: Run,
  input: ImportInput,
  keys: TableKeys,
  viaTempTable: boolean,
): Promise<Route> {
  refuseStagingOutsideS3(run, input);
  const from = { source: sourceOf(input), keys };
  const plan = await call('planImportSource', { source: from.source }, `List ${describeSource(input.source)}`);
  const givenReason = reasonInInput(input, plan);
  // Where every row will be checked anyway, the first files are enough to show a wrong key early.
  const checksEveryRow = givenReason && workflowInfo().workflowType !== DRY_RUN_WORKFLOW;
  const shards = checksEveryRow ? plan.shards.slice(0, 1) : plan.shards;
  const total = shards.reduce((sum, { objectCount }) => sum + objectCount, 0);
  const { outputs } = await fanOut(run, 'inspectHeads', {
    shared: from,
    shards,
    progress: { phase: 'Checking the head of each file', counted: 'objects', total, unit: 'files' },
  });
  const native = outputs[0]?.native;
  const converted = (stagingReason: string): Route => ({ from, plan, staged: 'converted', stagingReason });
  const reason = givenReason ?? outputs.find((output) => output.reason)?.reason;
  if (reason || !native) return converted(reason ?? 'the files are empty');
  if (outputs.some((output) => JSON.stringify(output.native) !== JSON.stringify(native))) {
    return converted('the files are not all laid out alike');
  }
  const typedKey =
    viaTempTable &&
    native.inputFormat === 'CSV' &&
    keys.indexKeys?.find(({ name, type }) => {
      return type !== 'S' && name !== keys.partitionKey.name && name !== keys.sortKey?.name;
    });
  if (typedKey) return converted(`DynamoDB would read the index key ${typedKey.name} as a string`);
  if (plan.exactPrefix) return { from, plan, staged: 'nothing', native, prefix: plan.exactPrefix };
  return { from, plan, staged: 'copies', native, stagingReason: 'a prefix would take other objects too' };
}

export function describeRoute(route: Route): string {
  if (route.staged === 'nothing') return `Let DynamoDB read the ${route.plan.objectCount} objects in place`;
  const what = route.staged === 'copies' ? 'Stage copies of the objects' : 'Check every row, and stage the items';
  return `${what} (${route.stagingReason})`;
}

/** Stages whatever the route needs. */
export async function readySource(run: Run, input: ImportInput, route: Route): Promise<ReadySource> {
  const { from, plan, staged, stagingReason } = route;
  if (route.staged === 'converted') {
    const checked = await checkItems(run, from, plan);
    const prefix = await stageItems(run, input, from, checked);
    const request = { prefix, inputFormat: 'DYNAMODB_JSON', compression: 'GZIP' } as const;
    return {
      request: { ...request, ...ownerOf(run, input) },
      items: checked.items,
      result: { staged, stagingReason, ...checked.rows },
    };
  }
  const result = { staged, stagingReason, duplicates: null, rejected: 0 };
  if (route.staged === 'nothing') {
    return { request: { ...route.native, prefix: route.prefix, bucketOwner: input.bucketOwner }, result };
  }
  const folder = await openStaging(run, input, firstUrl(input));
  await fanOut(run, 'stageCopies', {
    shared: { source: from.source, folder },
    shards: plan.shards,
    progress: { phase: 'Staging copies', counted: 'objects', total: plan.objectCount, unit: 'files' },
  }).catch(adviseOnStaging);
  return { request: { ...route.native, prefix: folder, ...ownerOf(run, input) }, result };
}

/** By default objects are staged in the source's bucket, which may be another account's. */
function ownerOf(run: Run, { staging, bucketOwner }: ImportInput): { bucketOwner?: string | undefined } {
  return (staging ?? run.deployment.staging) ? {} : { bucketOwner };
}
