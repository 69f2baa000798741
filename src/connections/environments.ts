import { DrayageError } from '../operations/errors.js';
import { didYouMean } from '../operations/validate.js';
import type { Config } from './config.js';
import type { Environment } from './pipeline-schema.js';

/** The named environment, laid over what the config gives to all. */
export function findEnvironment(config: Config, name: string | undefined): Environment {
  const own = name !== undefined && Object.hasOwn(config.environments, name) ? config.environments[name] : undefined;
  if (name !== undefined && !own) {
    const hint = didYouMean(name, Object.keys(config.environments));
    throw new DrayageError('InvalidConfig', `The config has no environment "${name}".${hint}`);
  }
  const missing = Object.values(own?.connections ?? {}).find((target) => !Object.hasOwn(config.connections, target));
  if (missing) {
    throw new DrayageError(
      'InvalidConfig',
      `Environment "${name}" names a connection, "${missing}", that is not there.`,
    );
  }
  return {
    variables: { ...config.variables, ...own?.variables },
    connections: own?.connections ?? {},
    alertChannels: { ...config.alertChannels, ...own?.alertChannels },
  };
}

/** The connection that an environment puts in place of `name`, or has for steps of this type that name none. */
export function selectConnection(
  config: Config,
  environment: string | undefined,
  type: string,
  name: string | undefined,
): string | undefined {
  const selected = new Map(Object.entries(findEnvironment(config, environment).connections));
  if (name !== undefined) return selected.get(name) ?? name;
  const general = selected.get('default');
  return selected.get(type) ?? (general && config.connections[general]?.type === type ? general : undefined);
}
