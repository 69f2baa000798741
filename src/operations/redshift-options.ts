import { DrayageError } from './errors.js';
import { keywordsOf, tokenize } from './redshift-text.js';

const SECRET_OPTIONS = /^(CREDENTIALS|ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|MASTER_SYMMETRIC_KEY)$/;
const OWN_OPTIONS = /^(IAM_ROLE|MANIFEST|CLEANPATH|ALLOWOVERWRITE)$/;

export interface StatementOptions {
  sql: string;
  keywords: string[];
  /** The JSONPaths file that they name. */
  jsonPaths?: string | undefined;
}

/** The options of a COPY or an UNLOAD. They are words, numbers and strings, so they cannot end the statement. */
export function parseOptions(options: string | string[] = []): StatementOptions {
  const tokens = [options]
    .flat()
    .flatMap((option) => tokenize(option))
    .filter(({ kind }) => kind !== 'blank');
  const stray = tokens.find(({ kind, text }) => kind === 'parameter' || (kind === 'symbol' && !'(),'.includes(text)));
  if (stray) throw new DrayageError('InvalidInput', `"${stray.text}" has no place among the options`);
  const keywords = keywordsOf(tokens);
  for (const keyword of keywords) {
    if (SECRET_OPTIONS.test(keyword))
      throw new DrayageError('InvalidInput', `${keyword} would put a secret into SQL text. Use \`iamRole\``);
    if (OWN_OPTIONS.test(keyword))
      throw new DrayageError('InvalidInput', `${keyword} cannot be given: Drayage sees to the role and the files`);
  }
  const url = tokens
    .find(({ text }) => text.startsWith("'s3://"))
    ?.text.slice(1, -1)
    .replace(/['\\](.)/g, '$1');
  return {
    sql: tokens.map(({ text }) => text).join(' '),
    keywords,
    jsonPaths: keywords.includes('JSON') ? url : undefined,
  };
}
