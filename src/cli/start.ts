import type { Run } from '../client.js';
import { follow } from './follow.js';
import { type OutputOptions, print, say } from './output.js';
import { openSession, type Session, uiLink } from './session.js';

/** Starts a run with `begin`, and prints its result or, with `--detach`, its id. */
export async function startAndFollow(
  options: OutputOptions & { detach?: boolean | undefined },
  begin: (session: Session) => Promise<Run<unknown>>,
): Promise<void> {
  const session = await openSession(options);
  try {
    const run = await begin(session);
    const url = uiLink(session, run.id);
    if (options.detach) return await print({ id: run.id, url }, options);
    say(`Run ${run.id}${url ? `\n${url}` : ''}`);
    await print(await follow(run, { cancelOnInterrupt: session.cancelAll ?? (() => run.cancel()) }), options);
  } finally {
    await session.close();
  }
}
