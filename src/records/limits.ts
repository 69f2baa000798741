import { DrayageError } from '../operations/errors.js';

export const MAX_ROW_BYTES = 16 * 2 ** 20;
export const MAX_COLUMNS = 4096;
export const MAX_JSON_DEPTH = 128;
/** Compressed input may expand this many times over, once it is past `FREE_EXPANSION_BYTES`. */
export const MAX_EXPANSION = 200;
export const FREE_EXPANSION_BYTES = 256 * 2 ** 20;

export const MAX_ITEM_BYTES = 400 * 1024;
export const MAX_ITEM_DEPTH = 32;
export const MAX_KEY_BYTES = { partition: 2048, sort: 1024 };
export const NUMBER_LIMITS = 'DynamoDB numbers have at most 38 digits and lie between 1E-130 and 1E+126';

export function rowTooLong(url: string, line: number): DrayageError {
  return new DrayageError(
    'LimitExceeded',
    `${url}, line ${line}: the row is longer than the limit of 16 MB. Look for an unclosed quote or bracket; ` +
      'if the rows are inside one JSON document, say where with `rows`.',
  );
}
