import { z } from 'zod';
import { connection, count, rejects, remoteJobFields, sourceFields, staging } from './fields.js';
import { readerFields, type ReaderOptions, readerOptionsOf } from './records.js';

/** What loads into Redshift and BigQuery share. */
export const warehouseLoadFields = {
  ...sourceFields,
  ...readerFields,
  addColumns: z.boolean().default(false).describe('Add a column for each field that the table lacks.'),
  ignoreUnknownValues: z.boolean().default(false).describe('Leave out the fields that have no column.'),
  allowEmpty: z.boolean().default(false).describe('Accept a folder with no files, and let no rows replace a table.'),
  rejects,
  staging,
  sourceConnection: connection.describe("The connection that reads the source, if it is not the warehouse's."),
  ...remoteJobFields,
};

export type WarehouseLoad = z.output<z.ZodObject<typeof warehouseLoadFields>>;

export const warehouseLoadResult = {
  rowsLoaded: count.describe('The rows that the table took.'),
  rejected: count,
  rejects: z.string().optional().describe('The folder that holds the rejected rows.'),
  staged: z.boolean().describe('True if a worker read and checked the rows; false if the warehouse read the files.'),
  created: z.boolean().describe('Whether this run created the table.'),
  columnsAdded: z.array(z.string()),
};

/** `direct` is the option that has the warehouse read the files itself, where our reader's options mean nothing. */
export function checkWarehouseLoad(
  input: ReaderOptions & Pick<WarehouseLoad, 'addColumns' | 'ignoreUnknownValues'>,
  direct: string | undefined,
  context: z.RefinementCtx,
): void {
  const refuse = (field: string, message: string): void => context.addIssue({ code: 'custom', path: [field], message });
  if (input.addColumns && input.ignoreUnknownValues) refuse('addColumns', 'cannot go with `ignoreUnknownValues`');
  if (!direct) return;
  for (const field of [...Object.keys(readerOptionsOf(input)), ...(input.addColumns ? ['addColumns'] : [])]) {
    refuse(field, `cannot go with \`${direct}\`, as the warehouse then reads the files itself`);
  }
}
