import { connect, type ConnectOptions, type Drayage } from './client.js';
import { deliver, findRoute } from './client/trigger-routes.js';
import { DrayageError } from './operations/errors.js';
import { valueAt } from './pipelines/json.js';
import { type Arrival, isListing } from './pipelines/triggers/protocol.js';
import { parseS3Events } from './pipelines/triggers/s3-events.js';

export interface HandlerOptions extends ConnectOptions {
  /** The synced pipelines to hand objects to. Default: `DRAYAGE_PIPELINES`, with commas between. */
  pipelines?: string[] | undefined;
  /** The environment that they were synced for. Default: `DRAYAGE_ENVIRONMENT`. */
  environment?: string | undefined;
}

/** The SQS messages that Lambda must not delete. Turn on `ReportBatchItemFailures`, or it ignores them. */
export interface BatchResponse {
  batchItemFailures: { itemIdentifier: string }[];
}

export interface Handler {
  (event: unknown): Promise<BatchResponse>;
  /** Closes the connection that the handler keeps between calls. */
  close(): Promise<void>;
}

function sqsMessagesOf(event: unknown): { messageId: string }[] | undefined {
  const records = valueAt(event, ['Records']);
  const isBatch =
    Array.isArray(records) && records.every((record) => typeof valueAt(record, ['messageId']) === 'string');
  return isBatch ? records : undefined;
}

/** A Lambda handler for S3's events, sent straight or through SQS, SNS or EventBridge. */
export function createHandler(options: HandlerOptions = {}): Handler {
  let connecting: Promise<Drayage> | undefined;

  const handOver = async (name: string, objects: Arrival[]): Promise<void> => {
    connecting ??= connect(options).catch((error: unknown) => {
      connecting = undefined;
      throw error;
    });
    const environment = options.environment ?? (process.env.DRAYAGE_ENVIRONMENT || undefined);
    const target = (await connecting).pipelines.target({ environment });
    const route = await findRoute(target, name);
    if (!route || isListing(route.trigger)) {
      const where = `task queue "${target.taskQueue}"`;
      throw new DrayageError(
        'PipelineNotFound',
        `No pipeline "${name}" whose trigger has \`lambda: true\` is synced to ${where}.`,
      );
    }
    const taken = objects.filter(route.takes);
    if (route.paused && taken.length > 0)
      throw new DrayageError('PipelinePaused', `Pipeline ${name} is paused.`, { ids: taken.map(({ id }) => id) });
    await deliver(target, route, taken);
  };

  /** The objects that some pipeline should have got and did not, with the reason. */
  const handOverAll = async (objects: Arrival[]): Promise<Map<string, string>> => {
    const names = options.pipelines ?? process.env.DRAYAGE_PIPELINES?.split(',').map((name) => name.trim());
    if (!names?.some(Boolean)) throw new DrayageError('InvalidConfig', 'Name the pipelines in DRAYAGE_PIPELINES.');
    const refused = new Map<string, string>();
    for (const name of objects.length > 0 ? names.filter(Boolean) : []) {
      await handOver(name, objects).catch(({ message, details }: DrayageError) => {
        const ids = (valueAt(details, ['ids']) as string[] | undefined) ?? objects.map(({ id }) => id);
        for (const id of ids) refused.set(id, message);
      });
    }
    return refused;
  };

  const handle = async (event: unknown): Promise<BatchResponse> => {
    const messages = sqsMessagesOf(event);
    const parsed = (messages ?? [event]).map((message) => parseS3Events(message));
    const refused = await handOverAll(parsed.flatMap(({ objects }) => objects));
    const batchItemFailures = parsed.flatMap(({ objects, problem }, at) => {
      const reason = problem
        ? `It cannot be read: ${problem}.`
        : objects.map(({ id }) => refused.get(id)).find(Boolean);
      if (!reason) return [];
      const itemIdentifier = messages?.[at]?.messageId;
      // Without SQS, only an error makes Lambda try again.
      if (itemIdentifier === undefined)
        throw new DrayageError('EventNotDelivered', `The event was not delivered. ${reason}`);
      console.error(`Message ${itemIdentifier} stays in its queue. ${reason}`);
      return { itemIdentifier };
    });
    return { batchItemFailures };
  };

  return Object.assign(handle, {
    async close() {
      const open = connecting;
      connecting = undefined;
      await (await open)?.close();
    },
  });
}

/** Takes all its settings from the environment. */
export const handler = createHandler();
