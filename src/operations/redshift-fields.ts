import { z } from 'zod';
import { checkWith } from './check-with.js';
import { parseOptions } from './redshift-options.js';
import { quoteName } from './redshift-text.js';

/** Which warehouse, and as whom. A connection has the same fields. */
export const warehouseFields = {
  workgroup: z.string().min(1).optional().describe('The serverless workgroup.'),
  cluster: z.string().min(1).optional().describe('The identifier of the provisioned cluster.'),
  database: z.string().min(1).optional().describe('The database.'),
  dbUser: z.string().min(1).optional().describe("A cluster's database user. Default: the worker's IAM identity."),
  secretArn: z.string().min(1).optional().describe('A Secrets Manager secret that holds a user name and password.'),
};

export const redshiftTargetFields = {
  connection: z
    .string()
    .min(1)
    .optional()
    .describe(
      "A `redshift` connection, or an `aws` one beside `workgroup` or `cluster`. Default: the config's only one.",
    ),
  ...warehouseFields,
};

export type RedshiftTarget = z.output<z.ZodObject<typeof redshiftTargetFields>>;

export const iamRole = z
  .string()
  .regex(/^(default|arn:[^\s,]+(,arn:[^\s,]+)*)$/, 'expected the ARN of a role, or `default`')
  .optional()
  .describe("The warehouse's role for S3. Default: the connection's, else the warehouse's default role.");

export const bucketRegion = z
  .string()
  .regex(/^[a-z0-9-]+$/, 'expected a region, such as eu-west-1')
  .optional()
  .describe("The bucket's region, if it is not the warehouse's.");

export const sqlParameters = z
  .record(z.string().regex(/^\w+$/), z.union([z.string(), z.number(), z.boolean(), z.null()]))
  .optional()
  .describe('Values for each `:name` in the SQL.');

export const statementOptions = z
  .union([z.string(), z.array(z.string())])
  .superRefine((options, context) => checkWith(() => parseOptions(options), undefined, context));

export const columnName = z
  .string()
  .superRefine((name, context) => checkWith(() => quoteName(name), undefined, context));
export const columnNames = z.array(columnName).min(1);

export const schemaName = columnName.optional().describe('Its schema. Default: the search path.');
