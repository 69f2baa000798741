import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import type { ProgramConfig } from '../../connections/program-schema.js';
import type { Checked, Result } from '../../operations/catalogue.js';
import { toMs } from '../../operations/duration.js';
import { DrayageError } from '../../operations/errors.js';
import type { ActivityContext } from '../runtime/context.js';
import { findRegistered } from './registered.js';

const KEPT_CHARACTERS = 65_536;
const SHOWN_LINES = 20;
const SHOWN_CHARACTERS = 4000;
const GRACE_MS = 2000;
const SECRET_NAME = /(SECRET|TOKEN|PASSWORD|API_KEY)(_ACCESS_KEY|_KEY)?$/i;

export type Program = ProgramConfig & { name: string };

export interface Deadline {
  /** Aborts with the activity, or with a `Timeout` failure. */
  signal: AbortSignal;
  clear: () => void;
}

export function deadlineAfter(timeout: string, what: string, { signal }: ActivityContext): Deadline {
  const expiry = new AbortController();
  const expire = (): void =>
    expiry.abort(new DrayageError('Timeout', `${what} was stopped at its timeout of ${timeout}.`));
  const timer = setTimeout(expire, Math.min(toMs(timeout), 2 ** 31 - 1));
  return { signal: AbortSignal.any([signal, expiry.signal]), clear: () => clearTimeout(timer) };
}

export function findProgram(name: string, { config }: ActivityContext): Program {
  const found = findRegistered(config.programs, name, "its config's `programs`");
  return typeof found === 'string' || Array.isArray(found) ? { name, command: found, env: {} } : { name, ...found };
}

function signalGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // Nothing of it is left.
  }
}

/** Runs a program to its end, with no shell. Whatever it started ends with it. */
export async function execute(
  program: Program,
  args: string[],
  signal: AbortSignal,
  { connections: { secrets } }: ActivityContext,
): Promise<Result<'runProgram'>> {
  const env = { ...process.env };
  for (const [name, value] of Object.entries(program.env))
    env[name] = typeof value === 'string' ? value : await secrets.resolve(value);
  for (const [name, value = ''] of Object.entries(env)) if (SECRET_NAME.test(name)) secrets.remember(value);
  const [file = '', ...fixed] = [program.command].flat();
  signal.throwIfAborted();
  // Detached, it leads a process group of its own.
  const child = spawn(file, [...fixed, ...args], {
    env,
    cwd: program.cwd,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let [stdout, both, truncated] = ['', '', false];
  // Scrubbed before it is cut, so that no half of a secret is left.
  const tail = (text: string): string =>
    text.length > 2 * KEPT_CHARACTERS ? secrets.scrub(text).slice(-KEPT_CHARACTERS) : text;
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => (both = tail(both + text)));
  child.stdout.on('data', (text: string) => {
    truncated ||= stdout.length + text.length > KEPT_CHARACTERS;
    stdout = tail(stdout + text);
  });

  const closed = once(child, 'close').catch(() => undefined);
  let forcing: NodeJS.Timeout | undefined;
  const stop = (): void => {
    signalGroup(child.pid, 'SIGTERM');
    forcing = setTimeout(signalGroup, GRACE_MS, child.pid, 'SIGKILL');
  };
  signal.addEventListener('abort', stop);
  const [code, killedBy] = await once(child, 'exit')
    .catch((error: Error) =>
      Promise.reject(new DrayageError('ProgramFailed', `Cannot start the program ${program.name}: ${error.message}`)),
    )
    .finally(() => signal.removeEventListener('abort', stop));
  clearTimeout(forcing);
  signalGroup(child.pid, 'SIGKILL');
  // A daemon that left the group may hold the pipes open.
  await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);

  if (code === 0 && !signal.aborted) return { output: secrets.scrub(stdout).slice(-KEPT_CHARACTERS), truncated };
  const lines = secrets.scrub(both).trimEnd().split('\n').slice(-SHOWN_LINES).join('\n').slice(-SHOWN_CHARACTERS);
  const lastOutput = lines ? ` Its last output:\n${lines}` : ' It printed nothing.';
  if (signal.aborted)
    throw Object.assign(signal.reason as Error, { message: (signal.reason as Error).message + lastOutput });
  const ending = killedBy ? `was ended by ${killedBy}` : `exited with code ${code}`;
  throw new DrayageError('ProgramFailed', `The program ${program.name} ${ending}.${lastOutput}`, { exitCode: code });
}

export async function runProgram(
  input: Checked<'runProgram'>,
  context: ActivityContext,
): Promise<Result<'runProgram'>> {
  const program = findProgram(input.program, context);
  if (Context.current().info.attempt > 1 && !input.retry) {
    throw new DrayageError(
      'Interrupted',
      `The program ${program.name} was interrupted and may have taken effect, so it is not started again. Set \`retry\` if that is safe.`,
    );
  }
  const deadline = deadlineAfter(input.timeout, `The program ${program.name}`, context);
  return execute(program, input.args.map(String), deadline.signal, context).finally(deadline.clear);
}
