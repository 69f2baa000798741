import { z } from 'zod';
import { csvCharacter, fileFormat, mappingRules, readerFields, rowsPath } from './records.js';

/** Glue scripts often give booleans as text. */
const flag = z.union([z.boolean(), z.stringbool()]).optional();

const ALWAYS = 'Accepted, and not needed: a row may always span lines.';

const sourceOptions = z.strictObject({
  withHeader: flag.describe('Whether a CSV file has a header. Without one the columns are `col0`, `col1` and so on.'),
  separator: readerFields.delimiter,
  quoteChar: z
    .union([csvCharacter, z.literal([-1, '-1'])])
    .optional()
    .describe('The CSV quote character, or -1 for none. By default `"`.'),
  escaper: readerFields.escape,
  skipFirst: flag.describe('Skip the first data row of each CSV file.'),
  multiLine: flag.describe(ALWAYS),
  multiline: flag.describe(ALWAYS),
  optimizePerformance: flag.describe('Accepted, and without effect.'),
  jsonPath: rowsPath.optional().describe('Where the rows are inside a JSON document, such as `$.records[*]`.'),
  encoding: readerFields.encoding,
  header: readerFields.header,
  headerLine: readerFields.headerLine,
  decimalSeparator: readerFields.decimalSeparator,
});

const targetOptions = z.strictObject({
  compression: z
    .enum(['none', 'uncompressed', 'snappy', 'gzip', 'zstd', 'lz4', 'brotli'])
    .optional()
    .describe('By default snappy for Parquet and none for text, which also takes gzip and zstd.'),
  writeHeader: flag.describe('Whether CSV files start with a header. By default they do.'),
  separator: csvCharacter.optional().describe('The CSV delimiter. By default a comma.'),
  quoteChar: csvCharacter.optional().describe('The CSV quote character. By default `"`.'),
  partitionKeys: z
    .array(z.string())
    .optional()
    .describe('Target fields that become `name=value/` folders, and are left out of the files.'),
});

export const mappingConfig = z
  .strictObject({
    source_format: fileFormat.optional().describe("The source's format. By default it follows the files' names."),
    source_options: sourceOptions.optional().describe("How to read the source, under Glue's names."),
    mapping_rules: mappingRules.describe('The fields of the output, in order.'),
    target_format: z
      .enum(['parquet', 'glueparquet', 'csv', 'json', 'jsonl'])
      .default('parquet')
      .describe("The output's format. `json` is JSON Lines, as in Glue."),
    target_options: targetOptions.optional().describe('How to write the output.'),
  })
  .superRefine(({ mapping_rules: rules, target_format: format, target_options: target = {} }, context) => {
    const refuse = (option: string, message: string): void =>
      context.addIssue({ code: 'custom', path: ['target_options', option], message });
    const { compression = 'none', partitionKeys = [], separator = ',', quoteChar = '"' } = target;
    if (!format.endsWith('parquet') && /^(snappy|lz4|brotli)$/.test(compression)) {
      refuse('compression', `${compression} is for Parquet only; text takes gzip, zstd or none`);
    }
    const fields = rules.map((rule) => rule.target_field ?? rule.source_field);
    const unknown = partitionKeys.find((key, index) => !fields.includes(key) || partitionKeys.indexOf(key) !== index);
    if (unknown !== undefined) refuse('partitionKeys', `"${unknown}" is repeated, or is not a target field`);
    else if (partitionKeys.length === fields.length)
      refuse('partitionKeys', 'must leave a field for the files to hold');
    if (separator === quoteChar) refuse('separator', 'must differ from the quote character');
  });

export type MappingConfig = z.output<typeof mappingConfig>;
