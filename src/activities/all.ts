import type { CleanupStatus, JobStatus, SliceResult } from '../operations/protocol.js';
import * as dynamodb from './dynamodb/index.js';
import * as google from './google/index.js';
import * as http from './http/index.js';
import * as jobs from './jobs/index.js';
import { emitLineage } from './lineage/emit.js';
import * as mapping from './mapping/index.js';
import * as pipelines from './pipelines/index.js';
import * as records from './records/index.js';
import * as redshift from './redshift/index.js';
import * as runtime from './runtime/index.js';
import * as s3 from './s3/index.js';
import { snapshotPrefix } from './sensors/snapshot-prefix.js';

import * as warehouse from './warehouse/index.js';
import * as triggers from './triggers/index.js';

/** Each is `(input, context)`, and is registered as `drayage.<name>`. */
export const activities = {
  ...runtime,
  emitLineage,
  snapshotPrefix,

  ...records,
  ...dynamodb,
  ...mapping,
  ...s3,
  ...http,
  ...warehouse,
  ...redshift,

  ...google,
  ...jobs,
  ...pipelines,
  ...triggers,
};

export type Activities = typeof activities;
export type ActivityInput<Name extends keyof Activities> = Parameters<Activities[Name]>[0];
export type ActivityResult<Name extends keyof Activities> = Awaited<ReturnType<Activities[Name]>>;

type Answering<Result> = {
  [Name in keyof Activities]: ActivityResult<Name> extends Result ? Name : never;
}[keyof Activities];

export type CleanupName = Answering<CleanupStatus>;
export type JobStatusName = Answering<JobStatus>;
export type SliceName = Answering<SliceResult<unknown, unknown>>;
