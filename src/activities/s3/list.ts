import { Readable } from 'node:stream';
import type { Checked, Result } from '../../operations/catalogue.js';
import { formatLocation, parseLocation } from '../../operations/location.js';
import type { ObjectSummary } from '../../operations/object-fields.js';
import { keyFilter } from '../../operations/key-filter.js';
import { timeFilter } from '../../storage/listing.js';
import { openS3 } from '../../storage/s3-client.js';
import { listPages } from '../../storage/s3-read.js';
import { compareKeys } from '../../storage/store.js';
import type { ActivityContext } from '../runtime/context.js';
import { Destination } from './destination.js';
import { BoundedList, summaryOf } from './summaries.js';

type Input = Checked<'listObjects'>;
type Folder = Result<'listPrefixes'>['prefixes'][number];

interface Delivered<Entry> extends Pick<Result<'listObjects'>, 'truncated' | 'next' | 'manifest' | 'warnings'> {
  entries: Entry[];
  count: number;
}

async function* objectPages(input: Input, context: ActivityContext): AsyncIterable<ObjectSummary[]> {
  const prefix = parseLocation(input.prefix);
  const [takes, inTime] = [keyFilter(prefix, { match: input.match, take: 'files' }), timeFilter(input)];
  for await (const { objects } of listPages(await openS3(input, context), prefix, input)) {
    const summaries = objects.filter((object) => takes(object.key) && inTime(object)).map(summaryOf);
    yield summaries.filter(({ url }) => url !== input.manifest);
  }
}

async function* folderPages(input: Checked<'listPrefixes'>, context: ActivityContext): AsyncIterable<Folder[]> {
  const { delimiter, match, from, to } = input;
  const prefix = parseLocation(input.prefix);
  const [isUsers, matches] = [keyFilter(prefix, { take: 'all' }), keyFilter(prefix, { match, take: 'all' })];
  const takes = (key: string): boolean =>
    isUsers(key) && matches(match?.endsWith(delimiter) ? key : key.slice(0, -delimiter.length));
  // A folder has no time of its own: it is in the range if one of its objects is.
  const byObjects = from !== undefined || to !== undefined;
  const inTime = timeFilter(input);
  const folderOf = (key: string): string[] => {
    const end = key.indexOf(delimiter, prefix.key.length);
    return end < 0 ? [] : [key.slice(0, end + delimiter.length)];
  };
  let last = input.after ?? '';
  for await (const page of listPages(await openS3(input, context), prefix, {
    after: input.after,
    delimiter: byObjects ? undefined : delimiter,
  })) {
    const named = byObjects ? page.objects.filter(inTime).flatMap(({ key }) => folderOf(key)) : page.prefixes;
    // A listing that starts after a folder's name still finds the keys inside it.
    const fresh = [...new Set(named)].filter((key) => compareKeys(key, last) > 0);
    last = fresh.at(-1) ?? last;
    yield fresh.filter(takes).map((key) => ({ url: formatLocation({ ...prefix, key }), key }));
  }
}

async function writeManifest<Entry>(
  pages: AsyncIterable<Entry[]>,
  manifest: string,
  input: Input,
  context: ActivityContext,
): Promise<Delivered<Entry>> {
  let count = 0;
  const lines = async function* (): AsyncIterable<string> {
    for await (const page of pages) {
      count += page.length;
      yield page.map((entry) => `${JSON.stringify(entry)}\n`).join('');
    }
  };
  const destination = new Destination(manifest, input, { replace: input.replace }, context);
  await destination.check();
  await destination.write(Readable.from(lines(), { highWaterMark: 1 }), { contentType: 'application/x-ndjson' });
  return { entries: [], count, truncated: false, manifest };
}

async function deliver<Entry extends { key: string }>(
  pages: AsyncIterable<Entry[]>,
  input: Input,
  context: ActivityContext,
): Promise<Delivered<Entry>> {
  if (input.manifest) return writeManifest(pages, input.manifest, input, context);
  const list = new BoundedList<Entry>(input.pageSize);
  const { entries } = list;
  for await (const page of pages) {
    if (page.every((entry) => list.add(entry))) continue;
    const warning = `The list goes on after these ${entries.length}. Pass \`next\` as \`after\` for more, or ask for a \`manifest\`.`;
    const isPaging = input.pageSize !== undefined || input.after !== undefined;
    return {
      entries,
      count: entries.length,
      truncated: true,
      next: entries.at(-1)?.key,
      ...(!isPaging && { warnings: [warning] }),
    };
  }
  return { entries, count: entries.length, truncated: false };
}

export async function listObjects(input: Input, context: ActivityContext): Promise<Result<'listObjects'>> {
  const { entries, count, ...rest } = await deliver(objectPages(input, context), input, context);
  return { objects: entries, objectCount: count, ...rest };
}

export async function listPrefixes(
  input: Checked<'listPrefixes'>,
  context: ActivityContext,
): Promise<Result<'listPrefixes'>> {
  const { entries, count, ...rest } = await deliver(folderPages(input, context), input, context);
  return { prefixes: entries, prefixCount: count, ...rest };
}
