import pMap from 'p-map';
import type { Checked } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import { toEpochMs } from '../../operations/instant.js';
import { isFolder, parseLocation } from '../../operations/location.js';
import type { ObjectSummary } from '../../operations/object-fields.js';
import type { Conditions } from '../../operations/wait-for-keys.js';
import { globPattern, regexPattern } from '../../operations/key-patterns.js';
import { keyFilter } from '../../operations/key-filter.js';
import { openStore } from '../../storage/open-store.js';
import { compareKeys, type ObjectDetails, type ObjectStore } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';
import { asText } from './destination.js';
import { findRegistered, type KeyCheckContext, type KeyMatch } from './registered.js';
import { BoundedList, summaryOf } from './summaries.js';

const CALLS_AT_ONCE = 16;
const MOST_MATCHES_FOR_A_CHECK = 100_000;

type Input = Checked<'waitForKeys'>;
type Pattern = Pick<Input, 'mode' | 'all' | 'any' | 'minCount' | 'check'> & { url: string };

export interface KeysCheck {
  input: Input;
  run: Pick<KeyCheckContext, 'workflowId' | 'runId' | 'startedAt'>;
}

export interface KeysFound {
  patterns: number;
  met: number;
  /** Why the first pattern that is not met is not. */
  waitingFor?: string | undefined;
  /** These two are given once all are met, so that a long wait keeps little in history. */
  matches?: ObjectSummary[];
  objectCount?: number;
}

async function* matchesOf(store: ObjectStore, { url, mode }: Pattern): AsyncIterable<ObjectDetails[]> {
  const location = parseLocation(url);
  if (mode === 'exact' && !isFolder(location)) return yield [(await store.head(location)) ?? []].flat();
  const pattern = mode === 'exact' ? undefined : { glob: globPattern, regex: regexPattern }[mode](location.key);
  const prefix = { ...location, key: pattern?.prefix ?? location.key };
  const isFile = keyFilter(prefix, { take: 'files' });
  for await (const page of store.list(prefix))
    yield page.filter(({ key }) => isFile(key) && (pattern?.matches(key) ?? true));
}

async function metadataOf(store: ObjectStore, object: ObjectDetails): Promise<Record<string, string>> {
  return (object.metadata ??= (await store.head(object))?.metadata ?? {});
}

async function meets(
  store: ObjectStore,
  object: ObjectDetails,
  { minSize = 0, maxSize = Infinity, modifiedAfter, metadata }: Conditions,
): Promise<boolean> {
  if (object.size < minSize || object.size > maxSize) return false;
  if (modifiedAfter && object.modified.getTime() <= toEpochMs(modifiedAfter)) return false;
  const found = metadata ? asText(await metadataOf(store, object)) : {};
  return Object.entries(asText(metadata)).every(([name, value]) => found[name] === value);
}

/** Why the pattern is not met yet, or undefined if it is. */
async function judge(
  pattern: Pattern,
  { input, run }: KeysCheck,
  onMatch: (object: ObjectDetails) => void,
  context: ActivityContext,
): Promise<string | undefined> {
  const { url, all, any, minCount = 1 } = pattern;
  const check = pattern.check && findRegistered(context.registered.keyChecks, pattern.check, '`keyChecks`');
  const store = await openStore(parseLocation(url), input, context);
  const verdicts = (page: ObjectDetails[], conditions: Conditions): Promise<boolean[]> =>
    pMap(page, (object) => meets(store, object, conditions), { concurrency: CALLS_AT_ONCE });
  const forCheck: KeyMatch[] = [];
  let [count, anyMet] = [0, !any];
  for await (const page of matchesOf(store, pattern)) {
    const failing = all && page[(await verdicts(page, all)).indexOf(false)];
    if (failing) return `${summaryOf(failing).url} does not meet \`all\``;
    anyMet ||= (await verdicts(page, any ?? {})).includes(true);
    count += page.length;
    page.forEach((object) => onMatch(object));
    if (!check) continue;
    if (count > MOST_MATCHES_FOR_A_CHECK) {
      throw new DrayageError(
        'LimitExceeded',
        `${url} has more than ${MOST_MATCHES_FOR_A_CHECK} matches, the most that a check function gets.`,
      );
    }
    forCheck.push(...page.map((object) => ({ ...summaryOf(object), metadata: () => metadataOf(store, object) })));
  }
  if (count === 0)
    return `nothing matches ${url}${pattern.mode === 'exact' && url.includes('*') ? ' (its * is literal, as `mode` is not glob)' : ''}`;
  if (count < minCount) return `${url} has ${count} of ${minCount} matches`;
  if (!anyMet) return `no match of ${url} meets \`any\``;
  try {
    const accepted =
      !check || (await check(forCheck, { ...run, pattern: url, params: input.params, signal: context.signal }));
    return accepted ? undefined : `${pattern.check} does not accept the matches of ${url}`;
  } catch (error) {
    throw new DrayageError('CheckFailed', `The check ${pattern.check} failed on ${url}: ${String(error)}`);
  }
}

export async function checkKeys(check: KeysCheck, context: ActivityContext): Promise<KeysFound> {
  const { keys, mode, all, any, minCount, check: name } = check.input;
  const patterns = [keys]
    .flat()
    .map(
      (key) =>
        ({ mode, all, any, minCount, check: name, ...(typeof key === 'string' ? { url: key } : key) }) as Pattern,
    );
  // Patterns may overlap. Past the size of a result, their matches are only counted.
  const [list, listed] = [new BoundedList<ObjectSummary>(), new Set<string>()];
  let objectCount = 0;
  const onMatch = (object: ObjectDetails): void => {
    const summary = summaryOf(object);
    if (listed.has(summary.url)) return;
    if (list.add(summary)) listed.add(summary.url);
    objectCount++;
  };
  const reasons = await pMap(patterns, (pattern) => judge(pattern, check, onMatch, context), {
    concurrency: CALLS_AT_ONCE,
  });
  const unmet = reasons.filter((reason) => reason !== undefined);
  const found = { patterns: patterns.length, met: patterns.length - unmet.length, waitingFor: unmet[0] };
  if (unmet.length > 0) return found;
  return { ...found, objectCount, matches: list.entries.sort((left, right) => compareKeys(left.url, right.url)) };
}
