import { z } from 'zod';
import { defineOperation } from './define.js';
import { connection, count, folder, location, rejects, sourceFields } from './fields.js';
import { describeSource } from './location.js';
import { mappingConfig } from './mapping-config.js';
import { readerFields } from './records.js';

const mapFiles = defineOperation({
  kind: 'workflow',
  summary: 'Rename and cast the fields of files by mapping rules, into Parquet, CSV or JSON Lines.',
  input: z.strictObject({
    ...sourceFields,
    config: z.union([location, mappingConfig]).describe('The mapping config, or the URL of a JSON or YAML file of it.'),
    destination: folder.describe("The output's folder. A rerun replaces the files that this source put there."),
    maxBadRows: readerFields.maxBadRows,
    rejects,
    staging: folder
      .optional()
      .describe(
        "A folder for the output until every row is checked. Default: the config's, else `.drayage/` in the destination's bucket.",
      ),
    connection,
    sourceConnection: connection.describe('The connection that reads the source, where it is not `connection`.'),
  }),
  result: z.strictObject({
    rowsWritten: count.describe('The rows in the output.'),
    rejected: count.describe('The bad rows that were set aside.'),
    rejects: z.string().optional().describe('The folder that holds them.'),
    filesRead: count.describe("The source's files."),
    filesWritten: count.describe("The output's files."),
    filesRemoved: count.describe('The files of an earlier run on this source that the output no longer needs.'),
  }),
  label: ({ source, destination }) => `Map ${describeSource(source)} to ${destination}`,
});

export const mappingOperations = { mapFiles };
