import { connect, type Drayage, type OperationName } from '../client.js';
import { temporalSettings, uiUrlFor, workflowLink } from '../connections/temporal.js';
import { DrayageError } from '../operations/errors.js';
import { acceptsConnections } from '../sandbox/server.js';

/** The Temporal that a command talks to. The optional members belong to one that `dray run` started itself. */
export interface Session {
  drayage: Drayage;
  uiUrl?: string | undefined;
  /** The id of an interrupted run of this very work. */
  findInterrupted?: (name: OperationName, input: unknown) => Promise<string | undefined>;
  cancelAll?: () => Promise<void>;
  close(): Promise<void>;
}

export function uiLink({ uiUrl, drayage }: Session, id: string): string | undefined {
  return workflowLink(uiUrl, drayage.temporal.options.namespace, id);
}

async function connectSession(): Promise<Session> {
  const drayage = await connect({ connectTimeoutMs: 5000 });
  return { drayage, uiUrl: uiUrlFor(temporalSettings().connection.address), close: () => drayage.close() };
}

/** Runs a command against the configured Temporal. */
export async function withSession<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
  const session = await connectSession();
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}

/** The configured Temporal or, where there is none, one of our own. */
export async function openSession({ detach }: { detach?: boolean | undefined }): Promise<Session> {
  if (temporalSettings().addressGiven || (await acceptsConnections(7233, 'localhost'))) return connectSession();
  if (detach) {
    const advice = 'Set TEMPORAL_ADDRESS, or leave out --detach.';
    throw new DrayageError('InvalidInput', `--detach needs a Temporal server that outlives this command. ${advice}`);
  }
  return (await import('./own-server.js')).startOwnServer();
}
