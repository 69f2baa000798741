import { connect, type Drayage, type OperationName } from '../client.js';
import { temporalSettings } from '../connections/temporal.js';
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

/** `DRAYAGE_UI_URL`, or where Temporal Cloud and `temporal server start-dev` keep their UI. */
function uiUrlFor(address: string): string | undefined {
  if (process.env.DRAYAGE_UI_URL) return process.env.DRAYAGE_UI_URL.replace(/\/$/, '');
  if (/\.(tmprl\.cloud|api\.temporal\.io)(:\d+)?$/.test(address)) return 'https://cloud.temporal.io';
  return /^(localhost|127\.0\.0\.1):7233$/.test(address) ? 'http://localhost:8233' : undefined;
}

export function uiLink({ uiUrl, drayage }: Session, id: string): string | undefined {
  return uiUrl && `${uiUrl}/namespaces/${drayage.temporal.options.namespace}/workflows/${encodeURIComponent(id)}`;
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
