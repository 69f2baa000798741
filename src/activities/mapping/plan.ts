import { text } from 'node:stream/consumers';
import type { Checked } from '../../operations/catalogue.js';
import { DrayageError } from '../../operations/errors.js';
import { formatLocation, isFolder, parseLocation } from '../../operations/location.js';
import { type MappingConfig, mappingConfig } from '../../operations/mapping-config.js';
import { characterOf, type ReaderOptions } from '../../operations/records.js';
import { parseTransform } from '../../operations/transforms.js';
import { validate } from '../../operations/validate.js';
import { parseYaml } from '../../operations/yaml.js';
import { type CopyOptions, inspectFile, type Layout } from '../../records/index.js';
import { keyFilter } from '../../operations/key-filter.js';
import { digestOf } from '../../storage/listing.js';
import { openStore } from '../../storage/open-store.js';
import type { SourcePlan } from '../../storage/source-plan.js';

import { filesOf, planRecords, type RecordSource } from '../records/source-files.js';
import type { ActivityContext } from '../runtime/context.js';

// The config travels with every step, so it must stay far below Temporal's payload limit.
const MAX_CONFIG_BYTES = 200 * 1024;

export interface MappingJob {
  source: RecordSource;
  output: CopyOptions;
  /** Every output file's name starts so. It stands for the source, and lets a rerun tell its own files from others. */
  namePrefix: string;
  extension: string;
}

export interface MappingPlan extends SourcePlan {
  job: MappingJob;
  layout: Layout | undefined;
  /** Whether some field's type can only be known from all its values. */
  needsSurvey: boolean;
}

async function loadConfig(
  { config, connection, destination }: Checked<'mapFiles'>,
  context: ActivityContext,
): Promise<MappingConfig> {
  if (typeof config !== 'string') return config;
  const file = parseLocation(config);
  const store = await openStore(
    file,
    { connection: file.scheme === parseLocation(destination).scheme ? connection : undefined },
    context,
  );
  const found = isFolder(file) ? undefined : await store.head(file);
  if (!found) throw new DrayageError('SourceNotFound', `There is no mapping config at ${config}.`);
  if (found.size > MAX_CONFIG_BYTES)
    throw new DrayageError('LimitExceeded', `The config ${config} is larger than 200 KB.`);
  const subject = `The config ${config}`;
  return validate(mappingConfig, parseYaml(await text(await store.read(file, { etag: found.etag })), subject), subject);
}

function readerOptions({
  source_format: format,
  source_options: options = {},
  mapping_rules: mapping,
}: MappingConfig): ReaderOptions {
  const { separator, quoteChar, escaper, skipFirst, jsonPath, encoding, header, headerLine, decimalSeparator } =
    options;
  // Glue assumes no header, and a config that relies on this shows it by the names that it maps.
  const withHeader = options.withHeader ?? !mapping.every((rule) => /^col\d+$/.test(rule.source_field));
  return {
    format,
    mapping,
    encoding,
    header,
    headerLine,
    decimalSeparator,
    delimiter: separator,
    quote: quoteChar === -1 || quoteChar === '-1' ? 'none' : quoteChar,
    escape: escaper,
    skipRows: Number(skipFirst ?? false) + Number(Boolean(header && options.withHeader && !headerLine)),
    numberedColumns: !withHeader && !header,
    rows: jsonPath,
  };
}

function outputOf({
  target_format: target,
  target_options: options = {},
}: MappingConfig): Pick<MappingJob, 'output' | 'extension'> {
  const format = target === 'csv' ? target : target.endsWith('parquet') ? 'parquet' : 'jsonl';
  const compression = options.compression === 'uncompressed' ? 'none' : options.compression;
  const suffix = compression === 'gzip' ? '.gz' : compression === 'zstd' ? '.zst' : '';
  const csv = {
    header: options.writeHeader,
    delimiter: characterOf(options.separator),
    quote: characterOf(options.quoteChar),
  };
  return {
    output: { format, compression, ...csv, partitionBy: options.partitionKeys },
    extension: format === 'parquet' ? '.parquet' : `.${target}${suffix}`,
  };
}

/** The next run would read this run's output. */
function refuseOutputInSource({ source, match, rawPrefix }: Checked<'mapFiles'>, outputUrl: string): void {
  const inside = [source].flat().find((url) => {
    const prefix = parseLocation(url);
    if (!(rawPrefix || isFolder(prefix)) || !outputUrl.startsWith(formatLocation(prefix))) return false;
    return keyFilter(prefix, { match, take: 'data' })(parseLocation(outputUrl).key);
  });
  if (inside === undefined) return;
  const advice = 'Choose a destination outside it, or leave the output out with `match`.';
  throw new DrayageError('InvalidInput', `The destination is inside the source ${inside}. ${advice}`);
}

/** Checks the config, the destination, the listing and the first file, and writes nothing. */
export async function planMapping(input: Checked<'mapFiles'>, context: ActivityContext): Promise<MappingPlan> {
  const { source: urls, match, rawPrefix, bucketOwner, requesterPays, maxBadRows } = input;
  const config = await loadConfig(input, context);
  const destination = parseLocation(input.destination);
  const locations = [urls].flat().map(parseLocation);
  const connection =
    input.sourceConnection ?? (locations[0]?.scheme === destination.scheme ? input.connection : undefined);
  const source = {
    source: urls,
    match,
    rawPrefix,
    bucketOwner,
    requesterPays,
    connection,
    maxBadRows,
    ...readerOptions(config),
  };
  const identity = JSON.stringify([[...new Set(locations.map(formatLocation))].toSorted(), match ?? '', rawPrefix]);
  const job = { source, ...outputOf(config), namePrefix: `part-${digestOf(identity).slice(0, 16)}-` };

  const folders = (job.output.partitionBy ?? []).map((name) => `${name}=value/`).join('');
  const sample = { ...destination, key: `${destination.key}${folders}${job.namePrefix}000-00000${job.extension}` };
  refuseOutputInSource(input, formatLocation(sample));

  const [plan] = await Promise.all([
    planRecords({ source }, context),
    // This fails if the bucket is missing.
    openStore(destination, { connection: input.connection }, context).then((store) => store.head(sample)),
  ]);
  const files = plan.shards[0] ? await filesOf(source, plan.shards[0], context) : [];
  const first = files.find(({ size }) => size > 0);
  const layout = first && (await inspectFile(first, source, undefined, context.signal)).layout;
  const hasSchema = ['csv', 'tsv', 'parquet'].includes(layout?.format ?? '');
  const keepsTypes = config.mapping_rules.some(({ transform }) =>
    parseTransform(transform).every(({ kind }) => kind === 'default'),
  );
  return { ...plan, job, layout, needsSurvey: job.output.format === 'parquet' && !hasSchema && keepsTypes };
}
