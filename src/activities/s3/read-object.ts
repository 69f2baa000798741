import type { Checked, Result } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import { textOf, withContent } from '../../records/content.js';
import { readUpTo } from '../../storage/read-up-to.js';
import type { ActivityContext } from '../runtime/context.js';
import { findSource } from './source.js';

// Temporal refuses a payload of 2 MB, and JSON spells a control character in six bytes.
const LARGEST_JSON_BYTES = 1_900_000;

export async function readObject(
  input: Checked<'readObject'>,
  context: ActivityContext,
): Promise<Result<'readObject'>> {
  const { source, maxBytes, encoding } = input;
  const file = await findSource(source, input, context);
  const tooLarge = (): DrayageError =>
    new DrayageError(
      'ObjectTooLarge',
      `${source} holds more than readObject returns (\`maxBytes\` is ${maxBytes}). Pass its URL on, or use transformObject.`,
    );
  if (file.size > maxBytes) throw tooLarge();
  const about = { bytes: file.size, etag: file.etag, contentType: file.contentType };

  if (input.as === 'base64')
    return { base64: (await readUpTo(await file.open(), maxBytes))?.toString('base64'), ...about };
  const content = await withContent(file, {}, context.signal, async (stored) =>
    readUpTo((await textOf(stored, { encoding })).chunks, maxBytes),
  ).catch((error: unknown) => {
    if (!(error instanceof DrayageError && error.type === 'UnreadableFile')) throw error;
    throw new DrayageError(
      'NotText',
      `${source} cannot be read as ${encoding ?? 'UTF-8'} text. Set \`encoding\`, or \`as: base64\` for its bytes.`,
    );
  });
  const text = content?.toString();
  if (text === undefined || Buffer.byteLength(JSON.stringify(text)) > LARGEST_JSON_BYTES) throw tooLarge();
  return { text, ...about };
}
