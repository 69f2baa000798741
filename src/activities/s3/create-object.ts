import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import iconv from 'iconv-lite';
import type { Checked, Result } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import type { ActivityContext } from '../runtime/context.js';
import { Destination } from './destination.js';

function encode(text: string, encoding: string): Buffer {
  const unknown = new DrayageError('InvalidInput', `\`encoding\` "${encoding}" is unknown. Try windows-1252.`);
  if (!iconv.encodingExists(encoding)) throw unknown;
  // The library writes `?` for what an encoding lacks.
  const lost = [...new Set(text)].find(
    (character) => character !== '\ufeff' && iconv.decode(iconv.encode(character, encoding), encoding) !== character,
  );
  if (lost !== undefined)
    throw new DrayageError(
      'InvalidInput',
      `${encoding} has no character ${JSON.stringify(lost)}, which \`text\` holds.`,
    );
  return iconv.encode(text, encoding);
}

export async function createObject(
  input: Checked<'createObject'>,
  context: ActivityContext,
): Promise<Result<'createObject'>> {
  const { destination, text = '', base64, encoding = 'utf-8', compression } = input;
  const content = base64 === undefined ? encode(text, encoding) : Buffer.from(base64, 'base64');
  const body = compression === 'gzip' ? await promisify(gzip)(content) : content;
  const object = new Destination(destination, input, input, context);
  // The write is conditional, but a store that ignores the condition would overwrite in silence.
  if (!(await object.check())) await object.write(body);
  return { destination, bytes: body.length };
}
