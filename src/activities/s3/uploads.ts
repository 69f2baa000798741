import { Context } from '@temporalio/activity';
import { ignoringFailure } from '../../operations/errors.js';
import type { CleanupStatus } from '../../operations/protocol.js';
import { openS3 } from '../../storage/s3-client.js';
import { abortUpload } from '../../storage/s3-multipart.js';
import type { UploadKeeper } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';
import { checkpointSlot } from './checkpoint-slot.js';
import { dismissJanitor, type OpenUpload, startJanitor } from './upload-janitor.js';

type Recorded = OpenUpload & { attempt: number };

export interface Resumption extends Pick<UploadKeeper, 'resume' | 'reached'> {
  /** Whether to leave the upload open after this error, for the next attempt to go on with. */
  survives?: (error: unknown) => boolean;
}

export async function removeUpload(upload: OpenUpload, context: ActivityContext): Promise<CleanupStatus> {
  const session = await openS3(upload.access, context);
  await abortUpload(session, upload.location, upload.uploadId).catch(ignoringFailure('BucketNotFound'));
  return {};
}

function record(context: ActivityContext, uploadId: string, upload?: Recorded): void {
  const slot = checkpointSlot<Recorded[]>(context, 'uploads');
  slot.set([...(slot.get() ?? []).filter((other) => other.uploadId !== uploadId), ...(upload ? [upload] : [])]);
}

async function close(upload: Recorded, context: ActivityContext, { abort }: { abort: boolean }): Promise<void> {
  try {
    if (abort) await removeUpload(upload, context);
  } catch (error) {
    const reason = context.connections.secrets.scrub((error as Error).message);
    return Context.current().log.warn(`An upload is left to its janitor. ${reason}`);
  }
  record(context, upload.uploadId);
  await dismissJanitor(upload, context);
}

/** Aborts the uploads that this activity has left open, or those of them that `isLeftOver` picks. */
export async function abortOpenUploads(
  context: ActivityContext,
  isLeftOver: (upload: Recorded) => boolean = () => true,
): Promise<void> {
  const uploads = checkpointSlot<Recorded[]>(context, 'uploads').get() ?? [];
  await Promise.all(uploads.filter(isLeftOver).map((upload) => close(upload, context, { abort: true })));
}

/**
 * Runs a write so that its multipart upload, if it needs one, cannot be left behind. A failure aborts it; if the
 * worker dies, the next attempt finds its id in the heartbeat; if there is no next attempt, a janitor has it.
 */
export async function keepingUpload(
  target: Omit<OpenUpload, 'uploadId'>,
  context: ActivityContext,
  write: (keeper: UploadKeeper) => Promise<void>,
  { resume, reached, survives }: Resumption = {},
): Promise<void> {
  const { attempt } = Context.current().info;
  await abortOpenUploads(context, (other) => other.attempt < attempt && other.uploadId !== resume?.uploadId);
  let upload: Recorded | undefined;
  const opened = async (uploadId: string): Promise<void> => {
    upload = { ...target, uploadId, attempt };
    record(context, uploadId, upload);
    await startJanitor(upload, context);
  };
  try {
    await write({ resume, reached, opened });
  } catch (error) {
    if (upload && !survives?.(error)) await close(upload, context, { abort: true });
    throw error;
  }
  if (upload) await close(upload, context, { abort: false });
}
