import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Client, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import {
  catalogue,
  checkInput,
  findOperation,
  type Input,
  type OperationName,
  type Result,
} from '../operations/catalogue.js';
import { DrayageError, ignoringFailure } from '../operations/errors.js';
import { DRY_RUN_WORKFLOW, escapeMarkdown, type Plan, shorten } from '../operations/protocol.js';
import { describeIfKnown, inputOf } from './history.js';
import { forListing } from './listing.js';
import { Pipelines } from './pipelines.js';
import { prepareInput } from './prepare-input.js';
import { Run, type RunSummary, summarize } from './run.js';
import { type Leftovers, sweep } from './sweep.js';

export interface StartOptions {
  /**
   * The workflow id. Repeated with equal input, it joins that run or returns its result, and only an unsuccessful run
   * starts again. With other input it is an error.
   */
  id?: string | undefined;
}

export class Drayage {
  readonly pipelines = new Pipelines(this);

  constructor(
    /** The Temporal client underneath. */
    readonly temporal: Client,
    readonly taskQueue: string,
  ) {}

  async start<Name extends OperationName>(
    name: Name,
    given: Input<Name>,
    { id }: StartOptions = {},
  ): Promise<Run<Result<Name>>> {
    const { input, label } = await this.prepare(name, given);
    const refuseOtherWork = async (workflowId: string): Promise<void> => {
      if ((await this.startedWith(workflowId, name, input)) !== false) return;
      throw new DrayageError('IdConflict', `The id "${workflowId}" belongs to a run with other input. Choose another.`);
    };
    if (id !== undefined) await refuseOtherWork(id);
    try {
      return await this.launch(name, input, label, id);
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      await refuseOtherWork(error.workflowId);
      return this.getRun(error.workflowId);
    }
  }

  /** Starts a run and waits for its result. */
  async run<Name extends OperationName>(name: Name, input: Input<Name>, options?: StartOptions): Promise<Result<Name>> {
    return (await this.start(name, input, options)).result();
  }

  /** Starts an operation's checks alone. They change nothing, and their result is the plan. */
  async startDryRun<Name extends OperationName>(name: Name, given: Input<Name>): Promise<Run<Plan>> {
    const { input, label } = await this.prepare(name, given);
    return this.launch(DRY_RUN_WORKFLOW, { operation: name, input }, `Dry run: ${label}`);
  }

  async dryRun<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Plan> {
    return (await this.startDryRun(name, input)).result();
  }

  /** The latest run with this id. */
  getRun<Outcome = unknown>(id: string): Run<Outcome> {
    return new Run(this.temporal, this.temporal.workflow.getHandle(id));
  }

  /** Runs of operations: the open ones, then the newest. */
  async list({ limit = 20, running = false } = {}): Promise<RunSummary[]> {
    const types = Object.keys(catalogue).map((name) => `'${name}'`);
    const status = running ? "= 'Running'" : "!= 'ContinuedAsNew'";
    const query = `WorkflowType IN (${types.join(', ')}) AND ExecutionStatus ${status}`;
    const runs: RunSummary[] = [];
    for await (const execution of forListing(this.temporal).workflow.list({ query, pageSize: Math.min(limit, 1000) })) {
      if (runs.push(summarize(execution)) >= limit) break;
    }
    return runs;
  }

  /** What closed runs may have left because their janitor was terminated. With `remove`, workers clean it up. */
  sweep({ remove = false } = {}): Promise<Leftovers[]> {
    return sweep(this.temporal, remove);
  }

  /** Whether run `id` is this operation with equal input. Undefined if there is no such run. */
  async startedWith(id: string, name: OperationName, input: unknown): Promise<boolean | undefined> {
    const known = await describeIfKnown(this.temporal, id);
    if (known?.type !== name) return known && false;
    const earlier = await inputOf(this.temporal, id);
    const normal = async (value: unknown): Promise<unknown> => JSON.parse(JSON.stringify(checkInput(name, value)));
    return isDeepStrictEqual(await normal(earlier).catch(ignoringFailure('InvalidInput')), await normal(input));
  }

  async close(): Promise<void> {
    await this.temporal.connection.close();
  }

  private async prepare(name: OperationName, given: unknown): Promise<{ input: unknown; label: string }> {
    const input = await prepareInput(name, given);
    return { input, label: shorten(findOperation(name).label(checkInput(name, input))) };
  }

  private async launch<Outcome>(type: string, input: unknown, label: string, id?: string): Promise<Run<Outcome>> {
    const handle = await this.temporal.workflow.start(type, {
      args: [input],
      taskQueue: this.taskQueue,
      workflowId: id ?? `${type}-${randomUUID().slice(0, 18)}`,
      workflowIdReusePolicy: 'ALLOW_DUPLICATE_FAILED_ONLY',
      staticSummary: escapeMarkdown(label),
      // Listings carry the memo, but not the summary.
      memo: { label },
    });
    return new Run(this.temporal, handle);
  }
}
