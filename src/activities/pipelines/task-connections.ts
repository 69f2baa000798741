import type { Config } from '../../connections/config.js';
import { selectConnection } from '../../connections/environments.js';
import { findOperation } from '../../operations/catalogue.js';
import { inputFields } from '../../operations/describe.js';
import { DrayageError } from '../../operations/errors.js';
import { didYouMean } from '../../operations/validate.js';
import type { Values } from '../../pipelines/json.js';
import { isTemplate } from '../../pipelines/templates.js';

const SERVICES: [operations: RegExp, type: string][] = [
  [/redshift/i, 'redshift'],
  [/bigquery/i, 'google'],
  [/^http/, 'http'],
  [/Table|Glue|Athena|Emr/, 'aws'],
];

const knownFields = new Map<string, string[]>();

/** `connection` first. */
function connectionFields(operation: string): string[] {
  const names = (): string[] => inputFields(findOperation(operation)).map(({ name }) => name);
  const fields =
    knownFields.get(operation) ??
    names()
      .filter((name) => /^connection$|Connection$/.test(name))
      .sort();
  knownFields.set(operation, fields);
  return fields;
}

/** `connection` reaches an operation's own service, and the others reach the bucket that they are named after. */
function typeWanted(operation: string, field: string, input: Values): string {
  if (field === 'connection' && (input.workgroup ?? input.cluster) !== undefined) return 'aws';
  const service = field === 'connection' && SERVICES.find(([operations]) => operations.test(operation));
  if (service) return service[1];
  const { source, destination, prefix, keys } = input;
  const ownSide = connectionFields(operation).includes('sourceConnection') ? destination : source;
  const location = input[field.replace(/Connection$/, '')];
  const [url] = [field === 'connection' ? (ownSide ?? destination ?? prefix ?? keys) : location].flat();
  return typeof url === 'string' && url.startsWith('gs://') ? 'google' : 'aws';
}

/** An operation's input with the environment's connections. One that the config lacks is refused. */
export function withConnections(
  config: Config,
  environment: string | undefined,
  operation: string,
  input: Values,
): Values {
  const selected = { ...input };
  for (const field of connectionFields(operation)) {
    const given = input[field];
    if (given !== undefined && (typeof given !== 'string' || isTemplate(given))) continue;
    const type = typeWanted(operation, field, input);
    // The other side of a copy follows `connection`, or the account that a warehouse names, unless it is given.
    const main = config.connections[selected.connection as string];
    const follows = main?.type === type || (type === 'aws' && main?.type === 'redshift' && main.aws !== undefined);
    if (given === undefined && follows) continue;
    const name = selectConnection(config, environment, type, given);
    if (name === undefined) continue;
    if (!Object.hasOwn(config.connections, name)) {
      const hint = didYouMean(name, Object.keys(config.connections));
      throw new DrayageError('ConnectionNotFound', `The worker's config has no connection "${name}".${hint}`);
    }
    selected[field] = name;
  }
  return selected;
}
