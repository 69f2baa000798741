import { z } from 'zod';
import { parseDatePattern } from './date-patterns.js';
import { parsePath } from './field-paths.js';
import { parseTransform } from './transforms.js';

export const fileFormat = z.enum(['csv', 'tsv', 'json', 'jsonl', 'parquet', 'dynamodb-json', 'ion']);
export type FileFormat = z.infer<typeof fileFormat>;

export const fileCompression = z.enum(['none', 'gzip', 'zstd']);
export type FileCompression = z.infer<typeof fileCompression>;

export const columnType = z.enum([
  'string',
  'number',
  'boolean',
  'binary',
  'date',
  'timestamp',
  'json',
  'stringSet',
  'numberSet',
]);
export type ColumnType = z.infer<typeof columnType>;

/** A check that passes on the message of a parser that throws. */
function parsedBy<T>(parse: (value: T) => unknown): (value: T, context: z.RefinementCtx) => void {
  return (value, context) => {
    try {
      parse(value);
    } catch (error) {
      context.addIssue({ code: 'custom', message: error instanceof Error ? error.message : String(error) });
    }
  };
}

const mappingRule = z.strictObject({
  source_field: z.string().min(1).describe('The column to read, or a path such as `GeoInfo.Coordinates[1].Latitude`.'),
  target_field: z.string().min(1).optional().describe('Its name in the output. By default the same name.'),
  transform: z
    .union([z.string(), z.array(z.string())])
    .superRefine(parsedBy(parseTransform))
    .nullish()
    .describe("A rule such as `cast_int` or `to_date('yyyy-MM-dd')`, or a chain: `trim | lowercase`."),
});
export type MappingRule = z.infer<typeof mappingRule>;

export const mappingRules = z
  .array(mappingRule)
  .min(1)
  .superRefine((rules, context) => {
    const names = rules.map((rule) => rule.target_field ?? rule.source_field);
    const repeated = names.find((name, index) => names.indexOf(name) !== index);
    if (repeated) context.addIssue({ code: 'custom', message: `two rules write the field "${repeated}"` });
  });

/** One ASCII character. A tab is hard to type in a shell, so `\t` and `tab` stand for it. */
export const csvCharacter = z
  .string()
  .regex(/^((?![\r\n])\p{ASCII}|\\t|tab)$/u, 'must be one ASCII character, or "tab"');

export function characterOf(option: string | undefined): string | undefined {
  return option === 'tab' || option === '\\t' ? '\t' : option;
}

export const rowsPath = z
  .string()
  .refine((text) => parsePath(text) !== undefined, 'must be a path such as $.records.Station[*], with no filter');

const datePattern = z.string().superRefine(parsedBy(parseDatePattern));

/** How to read a source's files. Every load spreads these into its input. */
export const readerFields = {
  format: fileFormat.optional().describe('The format of the files. By default it follows their names and contents.'),
  compression: fileCompression.optional().describe('The compression of the files. By default it is recognised.'),
  columns: z
    .record(z.string().min(1), columnType)
    .optional()
    .describe('Column types by name, such as `{"price":"number"}`. Undeclared CSV columns stay text.'),
  mapping: mappingRules.optional().describe('Mapping rules. Only the mapped fields are loaded.'),
  rows: rowsPath.optional().describe('Where the rows are inside a JSON document, such as `$.records.Station[*]`.'),
  encoding: z.string().min(1).optional().describe('The encoding of text that is not UTF-8, such as `windows-1252`.'),
  delimiter: csvCharacter.optional().describe('The CSV delimiter. By default a comma, semicolon, tab or `|` is found.'),
  quote: z
    .union([csvCharacter, z.literal('none')])
    .optional()
    .describe('The CSV quote character, or `none`. By default `"`.'),
  escape: csvCharacter.optional().describe('The CSV escape character, such as `\\`. By default quotes are doubled.'),
  header: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe('Column names for CSV files that have no header. The first line is then data.'),
  headerLine: z.int().min(1).optional().describe('The line that holds the CSV header. By default it is found.'),
  skipRows: z.int().min(0).optional().describe('How many CSV rows to skip after the header, such as a row of units.'),
  decimalSeparator: z
    .enum(['.', ','])
    .optional()
    .describe('The decimal separator of numbers written as text: `,` reads 1.234,50 and `.` reads 1,234.50.'),
  dateFormat: datePattern
    .optional()
    .describe("The pattern of `date` columns in Spark's letters, such as `dd/MM/yyyy`."),
  timestampFormat: datePattern.optional().describe('The pattern of `timestamp` columns, such as `dd/MM/yyyy HH:mm`.'),
  maxBadRows: z
    .int()
    .min(0)
    .optional()
    .describe(
      'How many bad rows to set aside in a rejects file. By default one bad row stops the run before any write.',
    ),
};

export type ReaderOptions = z.infer<z.ZodObject<typeof readerFields>> & {
  /** Glue's way with CSV that has no header: the columns are `col0`, `col1` and so on. */
  numberedColumns?: boolean;
};

/** Picks the reader's options out of an operation's input. */
export function readerOptionsOf(input: ReaderOptions): ReaderOptions {
  return Object.fromEntries(
    Object.entries(input).filter(([name, value]) => name in readerFields && value !== undefined),
  );
}
