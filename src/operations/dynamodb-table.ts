import { z } from 'zod';
import { defineOperation } from './define.js';
import { connection, positiveDuration } from './fields.js';

const NAME_HINT = 'expected 3 to 255 letters, digits, `_`, `.` or `-`';
export const tableName = z.string().regex(/^[\w.-]{3,255}$/, NAME_HINT);

const keyName = z.string().min(1).max(255);
const keyAttribute = z.union(
  [
    z.strictObject({ name: keyName, type: z.enum(['S', 'N', 'B']).default('S') }),
    keyName.transform((name) => ({ name, type: 'S' as const })),
  ],
  'expected a name, or { name, type } with type S, N or B',
);
export type KeyAttribute = z.output<typeof keyAttribute>;

const capacity = z.strictObject({ read: z.int().positive(), write: z.int().positive() });
const projection = z.union([z.enum(['ALL', 'KEYS_ONLY']), z.array(keyName).min(1)]).default('ALL');

/** What ImportTable can give a new table. */
export const importableTableFields = {
  partitionKey: keyAttribute.describe('`{ name, type }` with type S, N or B; a bare name is a string key.'),
  sortKey: keyAttribute.optional().describe('As `partitionKey`.'),
  provisioned: capacity.optional().describe('`{ read, write }` capacity units. Default: on-demand billing.'),
  maxOnDemand: capacity.partial().optional().describe('`{ read, write }` request units at most, on demand.'),
  globalIndexes: z
    .array(
      z.strictObject({
        name: tableName,
        partitionKey: keyAttribute,
        sortKey: keyAttribute.optional(),
        projection,
        provisioned: capacity.optional(),
      }),
    )
    .default([])
    .describe('Each `{ name, partitionKey, sortKey?, projection?, provisioned? }`; capacity defaults to the table’s.'),
  encryption: z
    .strictObject({ kmsKeyId: z.string().min(1).optional() })
    .optional()
    .describe('`{ kmsKeyId }`, or `{}` for the AWS managed key. Default: a key that DynamoDB owns.'),
};

export const tableFields = {
  ...importableTableFields,
  localIndexes: z
    .array(z.strictObject({ name: tableName, sortKey: keyAttribute, projection }))
    .max(5)
    .default([])
    .describe('Each `{ name, sortKey, projection? }`.'),
  tags: z.record(z.string(), z.string()).optional().describe('Tags for a table that this run creates.'),
};

type Shape<Fields extends z.ZodRawShape> = z.output<z.ZodObject<Fields>>;
export type TableDefinition = Shape<typeof importableTableFields> & Partial<Shape<typeof tableFields>>;

/** Refuses the definitions that DynamoDB would refuse only after the source has been checked and staged. */
export function checkTableDefinition(table: TableDefinition, context: z.RefinementCtx): void {
  const refuse = (message: string): void => context.addIssue({ code: 'custom', message });
  const indexes = [...table.globalIndexes, ...(table.localIndexes ?? [])];
  const types = new Map<string, string>();
  for (const holder of [table, ...indexes]) {
    const { partitionKey, sortKey } = { partitionKey: table.partitionKey, ...holder };
    if (partitionKey.name === sortKey?.name) refuse(`"${sortKey.name}" cannot be both partition key and sort key`);
    for (const { name, type } of sortKey ? [partitionKey, sortKey] : [partitionKey]) {
      if ((types.get(name) ?? type) !== type) refuse(`key "${name}" is declared both ${types.get(name)} and ${type}`);
      types.set(name, type);
    }
  }
  if (new Set(indexes.map(({ name }) => name)).size < indexes.length) refuse('two indexes have the same name');
  if (table.provisioned && table.maxOnDemand) refuse('give `provisioned` or `maxOnDemand`, not both');
  if (!table.provisioned && table.globalIndexes.some((index) => index.provisioned)) {
    refuse('an index can be `provisioned` only if its table is');
  }
  if (table.localIndexes?.length && !table.sortKey) refuse('a table with `localIndexes` needs a `sortKey`');
}

const tableOperatorFields = {
  table: tableName.describe('The name of the table.'),
  timeout: positiveDuration.default('30m').describe('How long to wait for DynamoDB.'),
  connection,
};

export const createTable = defineOperation({
  kind: 'workflow',
  summary: 'Create a DynamoDB table, unless it exists with these keys and indexes, and wait until it is ready.',
  input: z.strictObject({ ...tableOperatorFields, ...tableFields }).superRefine(checkTableDefinition),
  result: z.object({ tableArn: z.string(), created: z.boolean().describe('False if the table was there already.') }),
  label: ({ table }) => `Create table ${table}`,
});

export const deleteTable = defineOperation({
  kind: 'workflow',
  summary: 'Delete a DynamoDB table, if it exists, and wait until it is gone.',
  input: z.strictObject(tableOperatorFields),
  result: z.object({ deleted: z.boolean().describe('False if there was no such table.') }),
  label: ({ table }) => `Delete table ${table}`,
});
