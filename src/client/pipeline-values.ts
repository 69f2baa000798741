// Large definitions and results are kept in Temporal itself, each part as the input of a small workflow that stays open
// as long as the run. So they need no bucket, pass through the payload codec, and expire with the run's own history.
import { type Client, isGrpcServiceError, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { DrayageError } from '../operations/errors.js';
import type { Owner, PipelineResult, StoredValue, TaskReport } from '../operations/pipelines.js';
import { isValues } from '../pipelines/json.js';
import { compress, decompress, digestOf, MAX_VALUE_BYTES } from '../pipelines/packing.js';
import { type Held, STORED_VALUE_WORKFLOW } from '../pipelines/run-state.js';
import { inputOf } from './history.js';

const LARGEST_INLINE = 32_000;
const PART_LENGTH = 1_000_000;
const GRPC_NOT_FOUND = 5;

export class ValueStore {
  private readonly cache = new LRUCache<string, { value: unknown }>({ maxSize: 2 * MAX_VALUE_BYTES });

  constructor(
    private readonly client: Client,
    private readonly taskQueue: string,
  ) {}

  async store(value: unknown, owner: Owner): Promise<StoredValue> {
    const json = JSON.stringify(value);
    if (Buffer.byteLength(json) > MAX_VALUE_BYTES) {
      throw new DrayageError('ValueTooLarge', 'A value is over 64 MB. Write it to a bucket, and pass on its URL.');
    }
    const packed = compress(json);
    const stored = {
      id: `${owner.firstRunId}/value-${digestOf(packed)}`,
      parts: Math.ceil(packed.length / PART_LENGTH),
    };
    for (let part = 0; part < stored.parts; part++) {
      await this.client.workflow
        .start(STORED_VALUE_WORKFLOW, {
          args: [{ owner, data: packed.slice(part * PART_LENGTH, (part + 1) * PART_LENGTH) }],
          taskQueue: this.taskQueue,
          workflowId: `${stored.id}-${part}`,
          workflowIdReusePolicy: 'REJECT_DUPLICATE',
        })
        .catch((error: unknown) => {
          if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
        });
    }
    return stored;
  }

  /** The value itself if it is small, and else a reference. */
  async hold<Value>(value: Value, owner: Owner, largestInline = LARGEST_INLINE): Promise<Held<Value>> {
    const bytes = Buffer.byteLength(JSON.stringify(value) ?? '');
    return bytes <= largestInline ? { value } : { stored: await this.store(value, owner) };
  }

  /** What it returns is shared: do not change it. */
  async read<Value>(held: Held<Value>): Promise<Value> {
    if (!('stored' in held)) return held.value;
    const { id, parts } = held.stored;
    const cached = this.cache.get(id);
    if (cached) return cached.value as Value;
    const read = await Promise.all(Array.from({ length: parts }, (_, part) => this.readPart(`${id}-${part}`)));
    const value = decompress(read.join(''));
    this.cache.set(id, { value }, { size: JSON.stringify(value).length });
    return value as Value;
  }

  /** A task's report with its result in place, and the results of the pipeline that it ran. */
  async resolveTask({ stored, ...report }: TaskReport): Promise<TaskReport> {
    const result = stored ? await this.read({ stored }) : report.result;
    if (result === undefined) return report;
    const ranPipeline = report.run !== undefined && isValues(result) && 'pipeline' in result && 'tasks' in result;
    return { ...report, result: ranPipeline ? await this.resolveRun(result as PipelineResult) : result };
  }

  /** A run's result with no references left in it. */
  async resolveRun({ stored, ...result }: PipelineResult): Promise<PipelineResult> {
    const tasks = { ...(stored ? await this.read<PipelineResult['tasks']>({ stored }) : result.tasks) };
    for (const [name, report] of Object.entries(tasks)) tasks[name] = await this.resolveTask(report);
    return { ...result, tasks };
  }

  private async readPart(workflowId: string): Promise<string> {
    const input = await inputOf(this.client, workflowId).catch((error: unknown) => {
      if (!isGrpcServiceError(error) || Number(error.code) !== GRPC_NOT_FOUND) throw error;
      throw new DrayageError('ValueExpired', `The stored value ${workflowId} has passed the namespace's retention.`);
    });
    return (input as { data: string }).data;
  }
}
