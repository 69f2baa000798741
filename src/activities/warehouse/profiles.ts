// Profiles pass through staged objects: those of a wide source's many shards would not fit a workflow's history.
import pMap from 'p-map';
import type { Slice, SliceResult } from '../../operations/protocol.js';
import { mergeProfiles, type Profile } from '../../operations/warehouse-columns.js';
import { profileFields } from '../../records/warehouse/profile.js';
import type { KeyRange } from '../../storage/source-plan.js';
import { filesOf, type RecordSource } from '../records/source-files.js';
import type { ActivityContext } from '../runtime/context.js';
import { type Folder, readJson, writeJson } from './objects.js';

const READS_AT_ONCE = 16;

const profileUrl = ({ folder }: Folder, shardIndex: number): string => `${folder}profiles/${shardIndex}.json`;

export async function profileWarehouseFields(
  { shared, shard, shardIndex }: Slice<{ source: RecordSource; known: string[]; staging: Folder }, KeyRange>,
  context: ActivityContext,
): Promise<SliceResult> {
  const { source, known, staging } = shared;
  const files = await filesOf(source, shard, context);
  const profiles = await profileFields(files, source, known, context.signal);
  await writeJson(profileUrl(staging, shardIndex), profiles, staging, context);
  return { counts: { objects: files.length } };
}

export async function mergeWarehouseProfiles(
  { staging, shardCount }: { staging: Folder; shardCount: number },
  context: ActivityContext,
): Promise<Profile[]> {
  const urls = Array.from({ length: shardCount }, (_, index) => profileUrl(staging, index));
  const all = await pMap(urls, (url) => readJson<Profile[]>(url, staging, context), { concurrency: READS_AT_ONCE });
  return mergeProfiles(all.flat());
}
