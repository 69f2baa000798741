import type { RecordSource } from '../../activities/records/source-files.js';
import type { Folder } from '../../activities/warehouse/objects.js';
import type { PartSeries } from '../../activities/warehouse/staging.js';
import { describeSource, ownFolderBeside } from '../../operations/location.js';
import type { Profile } from '../../operations/warehouse-columns.js';
import type { WarehouseLoad } from '../../operations/warehouse-fields.js';
import type { PartLayout } from '../../records/warehouse/parts.js';
import type { SourcePlan } from '../../storage/source-plan.js';
import { call } from '../runtime/call.js';
import { failure } from '../runtime/failure.js';
import { fanOut } from '../runtime/fan-out.js';
import { rejectsPolicy, settleRejects } from '../runtime/rejects.js';
import type { Run } from '../runtime/run.js';
import { openStaging } from '../runtime/staging.js';

/** The object store that a warehouse reads from, and the connection that reaches it. */
export interface HomeStore {
  scheme: 's3://' | 'gs://';
  connection?: string | undefined;
}

export interface StagedRows {
  parts: PartSeries[];
  rows: number;
  /** The columns that the source has values for. */
  filled: string[];
  /** Fields of the result. */
  rejection: { rejected: number; rejects?: string };
}

/** A load's source, listed, and the steps that turn it into parts for a warehouse. */
export class WarehouseSource {
  private opened: Folder | undefined;

  private constructor(
    private readonly run: Run,
    private readonly input: WarehouseLoad,
    private readonly home: HomeStore,
    readonly spec: RecordSource,
    readonly plan: SourcePlan,
  ) {}

  static async list(run: Run, input: WarehouseLoad, home: HomeStore): Promise<WarehouseSource> {
    const isHome = [input.source].flat().every((url) => url.startsWith(home.scheme));
    const spec = { ...input, connection: input.sourceConnection ?? (isHome ? home.connection : undefined) };
    const listing = { source: spec, allowEmpty: input.allowEmpty };
    const plan = await call('planRecords', listing, `List ${describeSource(input.source)}`);
    return new WarehouseSource(run, input, home, spec, plan);
  }

  get isInHomeStore(): boolean {
    return this.urls.every((url) => url.startsWith(this.home.scheme));
  }

  /** The connection for another object that the input names. */
  connectionFor(url: string): string | undefined {
    const besideSource = this.urls.some((other) => other.slice(0, 2) === url.slice(0, 2));
    return besideSource ? this.spec.connection : url.startsWith(this.home.scheme) ? this.home.connection : undefined;
  }

  /** Refuses a source that the warehouse cannot read by itself, as `option` asks. */
  requireHomeStore(option: string): void {
    if (!this.isInHomeStore)
      throw failure('InvalidInput', `With ${option}, the source must be in ${this.home.scheme}.`);
  }

  /** Checks the head of the source against `columns`, if there are any yet, and gives the fields that it has. */
  async checkHead(columns: string[] | undefined, ignoreUnknown: boolean): Promise<string[]> {
    this.stagingRoot();
    const shard = this.plan.shards.find(({ bytes }) => bytes > 0);
    if (!shard) return [];
    const input = { source: this.spec, shard, columns, ignoreUnknown };
    return call('checkWarehouseSource', input, 'Read the first rows', { taskQueue: this.run.deployment.heavyQueue });
  }

  async staging(): Promise<Folder> {
    const [staging, { connection }] = [this.stagingRoot(), this.home];
    this.opened ??= { folder: await openStaging(this.run, { staging, connection }, staging), connection };
    return this.opened;
  }

  /** Reads the whole source, and describes the fields that have no column among `known`. */
  async profile(known: string[]): Promise<Profile[]> {
    const staging = await this.staging();
    await fanOut(this.run, 'profileWarehouseFields', {
      shared: { source: this.spec, known, staging },
      ...this.shardsFor('Inferring column types'),
    });
    return call('mergeWarehouseProfiles', { staging, shardCount: this.plan.shards.length }, 'Settle the column types');
  }

  async stage(layout: PartLayout): Promise<StagedRows> {
    const { run, spec } = this;
    const policy = rejectsPolicy(run, spec);
    const rejects = { ...policy, connection: this.connectionFor(policy.folder) };
    const { counts, outputs } = await fanOut(run, 'stageWarehouseRows', {
      shared: { source: spec, layout, staging: await this.staging(), rejects },
      ...this.shardsFor('Checking and staging rows'),
    });
    return {
      parts: outputs.filter(({ count }) => count > 0),
      rows: counts.rows ?? 0,
      filled: layout.columns.filter((_, index) => counts[`filled ${index}`]).map(({ name }) => name),
      rejection: settleRejects(rejects, counts.rejected),
    };
  }

  private get urls(): string[] {
    return [this.input.source].flat();
  }

  private stagingRoot(): string {
    const { staging } = this.input;
    const choices = staging ? [staging] : [this.run.deployment.staging, ...this.urls.map(ownFolderBeside)];
    const root = choices.find((url) => url?.startsWith(this.home.scheme));
    if (root) return root;
    throw failure(
      'InvalidInput',
      `The warehouse reads only from ${this.home.scheme}, so give a \`staging\` folder there.`,
    );
  }

  private shardsFor(phase: string): { shards: SourcePlan['shards']; progress: { phase: string; counted: string } } {
    const { shards, objectCount: total } = this.plan;
    const progress = { phase, counted: 'objects', total, unit: 'files' };
    return { shards, progress };
  }
}

export function emptySource(table: string): Error {
  return failure(
    'EmptySource',
    `The source has no rows, so ${table} was left as it is. To empty it, set \`allowEmpty\`.`,
  );
}

export function noColumns(table: string): Error {
  return failure('EmptySource', `The source shows no fields, so there is nothing to create ${table} from.`);
}
