import { once } from 'node:events';
import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Checked, Result } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import { requireScratchSpace, withScratchFolder } from '../../records/scratch.js';
import type { ActivityContext } from '../runtime/context.js';
import { Destination, destinationAccess } from './destination.js';
import { deadlineAfter, execute, findProgram } from './program.js';
import { findRegistered, type TransformCall } from './registered.js';
import { runSelect } from './select/run-select.js';
import { findSource } from './source.js';

type Input = Checked<'transformObject'>;
type Step = (call: TransformCall) => Promise<unknown>;

function stepOf(input: Input, context: ActivityContext): Step | undefined {
  if (input.program) {
    const program = findProgram(input.program, context);
    return ({ inputPath, outputPath, args, signal }) =>
      execute(program, [inputPath, outputPath, ...args], signal, context);
  }
  if (!input.function) return undefined;
  const transform = findRegistered(context.registered.transforms, input.function, '`transforms`');
  return async (call) => {
    call.signal.throwIfAborted();
    try {
      // A function cannot be killed. One that ignores its signal is left to itself.
      await Promise.race([transform(call), once(call.signal, 'abort')]);
    } catch (error) {
      if (!call.signal.aborted)
        throw new DrayageError('TransformFailed', `The function ${input.function} failed: ${String(error)}`);
    }
    call.signal.throwIfAborted();
  };
}

/** Programs often go by a file's extension. The rest of a key is not safe as a path. */
function extensionOf(url: string): string {
  return /(\.\w{1,10}){1,2}$/.exec(url)?.[0] ?? '';
}

async function requireOutput(path: string, { program, function: name, allowEmpty }: Input): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  if (found?.isFile() && (found.size > 0 || allowEmpty)) return;
  const fault = found?.isFile()
    ? 'left its output empty. Set `allowEmpty` if that is right'
    : 'wrote no file at the output path, its second argument';
  throw new DrayageError('NoOutput', `${program ?? name} ${fault}. Nothing was uploaded.`);
}

export async function transformObject(input: Input, context: ActivityContext): Promise<Result<'transformObject'>> {
  const { destination, select } = input;
  const step = stepOf(input, context);
  const target = new Destination(destination, destinationAccess(input), input, context);
  // This matters most where the destination is the source: a second pass would transform the result.
  const written = await target.check();
  if (written) return { destination, bytes: written.size };
  const source = await findSource(input.source, input, context);

  return withScratchFolder(async (folder) => {
    await requireScratchSpace(folder, source.size);
    const { signal, clear } = deadlineAfter(input.timeout, `The transform of ${source.url}`, context);
    let path = join(folder, `input${extensionOf(source.url)}`);
    let warnings: string[] = [];
    try {
      if (select) ({ path, warnings } = await runSelect(source, { ...input, select }, folder, signal));
      else
        await pipeline(await source.open(), createWriteStream(path), { signal }).catch((error: unknown) =>
          Promise.reject(signal.reason ?? error),
        );
      if (step) {
        const outputPath = join(folder, `output${extensionOf(destination)}`);
        await step({ inputPath: path, outputPath, args: input.args.map(String), signal });
        await requireOutput((path = outputPath), input);
      }
    } finally {
      clear();
    }
    const { size } = await stat(path);
    await target.write(createReadStream(path), { expectedBytes: size });
    return { destination, bytes: size, ...(warnings.length > 0 && { warnings }) };
  });
}
