// The two ways in which files become a COPY: staged by a worker, or read by Redshift as they are.
import { parseOptions } from '../../operations/redshift-options.js';
import { describeTableName, quoteLiteral } from '../../operations/redshift-text.js';
import { call } from '../runtime/call.js';
import { failure } from '../runtime/failure.js';
import { noColumns, type StagedRows, type WarehouseSource } from '../warehouse/source.js';
import { type Copy, ORDER_COLUMN } from './load-sql.js';
import {
  findColumns,
  loadableColumns,
  type LoadInput,
  newColumns,
  newTableOf,
  type TableColumn,
  targetColumns,
  upsertKeysOf,
} from './table.js';

const MAX_JSON_ROW_BYTES = 4 * 2 ** 20;

export interface Load {
  input: LoadInput;
  source: WarehouseSource;
  /** None if the table is to be created. */
  existing: TableColumn[];
  /** The role and region, as COPY takes them. */
  access: string;
}

export interface Prepared {
  /** The columns to create or add. */
  added: TableColumn[];
  keys: string[];
  /** Absent if there are no rows. */
  copy?: Copy | undefined;
  staged?: StagedRows;
}

/** Its checks have passed. Calling it stages whatever the COPY needs. */
export type Preparation = () => Promise<Prepared>;

const namesOf = (columns: TableColumn[]): string[] => columns.map(({ name }) => name);

export async function checkDirect({ input, source, existing, access }: Load): Promise<Preparation> {
  source.requireHomeStore('`copyOptions` or `jsonPaths`');
  const options = parseOptions(input.copyOptions);
  const added = existing.length > 0 ? [] : newColumns([], newTableOf(input).types);
  const all = [...existing, ...added];
  const loaded = loadableColumns(input, all, options.keywords.includes('EXPLICIT_IDS'));
  const keys = upsertKeysOf(input, all, loaded);

  const given = input.jsonPaths ?? options.jsonPaths;
  const url = typeof given === 'string' ? given : undefined;
  const jsonpaths = url
    ? await call('readJsonPaths', { url, access: source.spec }, `Read ${url}`)
    : (given as string[] | undefined);
  if (jsonpaths && jsonpaths.length !== loaded.length) {
    const columns = `${loaded.length} columns: ${namesOf(loaded).join(', ')}`;
    throw failure('InvalidInput', `There are ${jsonpaths.length} JSONPaths for ${columns}. Give a \`columnList\`.`);
  }

  return async () => {
    const staging = await source.staging();
    const files = { source: source.spec, shards: source.plan.shards, except: url };
    const { manifest } = await call('writeCopyManifest', { files, staging }, 'Write the manifest');
    if (!manifest) return { added, keys };
    const paths =
      input.jsonPaths && jsonpaths && (await call('writeJsonPaths', { jsonpaths, staging }, 'Write the JSONPaths'));
    const format = paths ? `FORMAT JSON ${quoteLiteral(paths)} ` : '';
    const from = `FROM ${quoteLiteral(manifest)} ${access} MANIFEST ${format}${options.sql}`;
    return { added, keys, copy: { from, columns: namesOf(loaded), staged: false } };
  };
}

async function inferColumns({ input, source, existing }: Load): Promise<TableColumn[]> {
  if (existing.length > 0) return input.addColumns ? newColumns(await source.profile(namesOf(existing))) : [];
  const columns = newColumns(await source.profile([]), newTableOf(input).types);
  if (columns.length === 0) throw noColumns(describeTableName(input));
  return input.columnList ? findColumns(input.columnList, columns, '`columnList`') : columns;
}

export async function checkStaged(load: Load): Promise<Preparation> {
  const { input, source, existing, access } = load;
  const ignoreUnknown = input.ignoreUnknownValues || input.columnList !== undefined;
  const settled = existing.length > 0 && !input.addColumns ? loadableColumns(input, existing) : undefined;
  if (settled) upsertKeysOf(input, existing, settled);
  await source.checkHead(settled && namesOf(settled), ignoreUnknown);

  return async () => {
    const added = await inferColumns(load);
    const all = [...existing, ...added];
    const loaded = loadableColumns(input, all);
    const keys = upsertKeysOf(input, all, loaded);
    const staged = await source.stage({
      columns: targetColumns(loaded, keys),
      ignoreUnknown,
      binary: 'hex',
      compression: 'zstd',
      maxRowBytes: MAX_JSON_ROW_BYTES,
      orderField: keys.length > 0 ? ORDER_COLUMN : undefined,
    });
    const lacking = input.columnList && namesOf(loaded).find((name) => !staged.filled.includes(name));
    if (lacking && staged.rows > 0) {
      throw failure('MissingColumn', `\`columnList\` names "${lacking}", and no row of the source has that field.`);
    }
    const files = { parts: staged.parts };
    const { manifest } = await call(
      'writeCopyManifest',
      { files, staging: await source.staging() },
      'Write the manifest',
    );
    if (!manifest) return { added, keys, staged };
    const from = `FROM ${quoteLiteral(manifest)} ${access} MANIFEST FORMAT JSON 'auto ignorecase' ZSTD TIMEFORMAT 'auto'`;
    return { added, keys, staged, copy: { from, columns: staged.filled, staged: true } };
  };
}
