import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { DrayageError } from '../operations/errors.js';
import { folder } from '../operations/fields.js';
import { validate } from '../operations/validate.js';
import { parseYaml } from '../operations/yaml.js';
import { awsConnectionSchema } from './aws-schema.js';
import { googleConnectionSchema } from './google-schema.js';
import { httpConfigFields, httpConnectionSchema } from './http-schema.js';
import { pipelineConfigFields } from './pipeline-schema.js';
import { programConfigFields } from './program-schema.js';
import { redshiftConnectionSchema } from './redshift-schema.js';

const DEFAULT_FILE = 'drayage.config.yaml';

const listenAddress = z
  .string()
  .regex(/^([\d.]+|\[[\da-f:]+]):\d+$/, "expected an IP address and a port, such as '0.0.0.0:9464'");

const connectionSchema = z.preprocess(
  (value: object) => (typeof value === 'object' ? { type: 'aws', ...value } : value),
  z.discriminatedUnion('type', [
    awsConnectionSchema,
    httpConnectionSchema,
    redshiftConnectionSchema,
    googleConnectionSchema,
  ]),
);

const configSchema = z.strictObject({
  connections: z.record(z.string(), connectionSchema).default({}),
  staging: folder.optional(),
  worker: z
    .strictObject({
      activitySlots: z.int().positive().default(100),
      heavySlots: z.int().positive().default(8),
      logLevel: z.enum(['DEBUG', 'INFO', 'WARN', 'ERROR']).default('INFO'),
      healthAddress: listenAddress.optional(),
      metricsAddress: listenAddress.optional(),
      cachedWorkflows: z.int().min(2).default(300),
    })
    .prefault({}),
  lineage: z
    .strictObject({
      /** An `http` connection whose base URL is the OpenLineage server. */
      connection: z.string().min(1),
      path: z.string().default('api/v1/lineage'),
      namespace: z.string().min(1).default('drayage'),
    })
    .optional(),
  ...httpConfigFields,
  ...programConfigFields,
  ...pipelineConfigFields,
});

export type Config = z.output<typeof configSchema>;
export type ConfigInput = z.input<typeof configSchema>;
export type ConnectionConfig = Config['connections'][string];

/** Takes a config as an object or a path. By default: `DRAYAGE_CONFIG`, else `drayage.config.yaml` if it exists. */
export async function loadConfig(given?: string | ConfigInput): Promise<Config> {
  const source = given ?? (process.env.DRAYAGE_CONFIG || (existsSync(DEFAULT_FILE) ? DEFAULT_FILE : {}));
  if (typeof source !== 'string') return validate(configSchema, source, 'The config', 'InvalidConfig');
  return validate(configSchema, (await readDataFile(source)) ?? {}, source, 'InvalidConfig');
}

/** Reads a UTF-8 file that the user named. */
export async function readTextFile(path: string): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
  } catch (error) {
    throw new DrayageError('InvalidInput', `Cannot read ${path}: ${(error as Error).message}`);
  }
}

export async function readDataFile(path: string): Promise<unknown> {
  return parseYaml(await readTextFile(path), path);
}
