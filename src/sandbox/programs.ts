import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { execa } from 'execa';
import { lock } from 'proper-lockfile';
import which from 'which';
import { DrayageError } from '../operations/errors.js';

export interface Program {
  command: string;
  /** The conda-forge packages that provide it. */
  conda: string[];
  /** Installs it into `<folder>/bin` through its makers' own channel. */
  fromMakers?: (folder: string) => Promise<void>;
  /** What to tell someone who has to install it. */
  advice: string;
}

export function cacheFolder(): string {
  return process.env.DRAYAGE_CACHE_DIR || envPaths('drayage', { suffix: '' }).cache;
}

async function fromConda({ conda: packages }: Program, folder: string): Promise<void> {
  const installer = (await which('micromamba', { nothrow: true })) ?? (await which('conda'));
  await execa(installer, ['create', '-qy', '-p', folder, '--override-channels', '-c', 'conda-forge', ...packages]);
}

/** The path of a program: from PATH, else installed once into the cache folder. */
export async function findProgram(program: Program): Promise<string> {
  return (await which(program.command, { nothrow: true })) ?? installProgram(program);
}

/** The path of our own copy of a program, which is installed on first use. */
export async function installProgram(program: Program): Promise<string> {
  const folder = join(cacheFolder(), program.conda.join('+').replace(/[^\w+.-]/g, '_'));
  const [path, receipt] = [join(folder, 'bin', program.command), join(folder, '.installed')];
  if (existsSync(receipt)) return path;
  await mkdir(cacheFolder(), { recursive: true });
  const release = await lock(folder, { realpath: false, retries: { forever: true, maxTimeout: 1000 } });
  try {
    const reasons: string[] = [];
    for (const install of [(into: string): Promise<void> => fromConda(program, into), program.fromMakers]) {
      if (!install || existsSync(receipt)) continue;
      process.stderr.write(`Installing ${program.command} into ${folder}, once...\n`);
      await rm(folder, { recursive: true, force: true });
      await install(folder).then(
        () => writeFile(receipt, ''),
        (error: Error) => reasons.push(error.message.slice(0, 300)),
      );
    }
    if (existsSync(receipt)) return path;
    const message = `Cannot install ${program.command}. ${program.advice}\n${reasons.join('\n')}`;
    throw new DrayageError('ProgramMissing', message);
  } finally {
    await release();
  }
}
