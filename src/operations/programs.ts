import { z } from 'zod';
import { defineOperation } from './define.js';
import { count, positiveDuration } from './fields.js';
import { scalar } from './http-fields.js';
import {
  accessFields,
  crossCheck,
  destinationAccessFields,
  givenCount,
  objectUrl,
  propertiesAgree,
  writeFields,
} from './object-fields.js';
import { csvCharacter, readerFields } from './records.js';

const program = z.string().min(1).describe("The name of a program in the worker's config.");
const args = z
  .array(scalar.refine((value) => !String(value).includes('\0'), 'cannot hold a NUL character'))
  .max(1000)
  .default([])
  .describe('Arguments, passed as they are: there is no shell.');
const timeout = positiveDuration.default('1h').describe('Stop the work after this long; at most 24h.');

const selectFormat = z.enum(['csv', 'json']);
const { delimiter, quote, escape, encoding } = readerFields;

const selectInput = z.strictObject({
  format: selectFormat.optional().describe('Default: `json` for a .json, .jsonl or .ndjson file, else `csv`.'),
  header: z
    .enum(['use', 'ignore', 'none'])
    .optional()
    .describe('Default: `use` if the query names a column, else `none`.'),
  delimiter,
  quote,
  escape,
  encoding,
});

const selectOutput = z.strictObject({
  format: selectFormat.optional().describe("Default: what the destination's name says, else the input's format."),
  header: z.boolean().default(false).describe('Start a CSV file with the names of its columns.'),
  delimiter: csvCharacter.default(','),
});

export type SelectInput = z.output<typeof selectInput>;
export type SelectOutput = z.output<typeof selectOutput>;

export const transformObject = defineOperation({
  kind: 'activity',
  summary: 'Download an object, run a query, a program or a function on it, and upload the result.',
  input: z
    .strictObject({
      source: objectUrl.describe('The object to read.'),
      destination: objectUrl.describe('The object to write.'),
      select: z
        .string()
        .min(1)
        .max(262_144)
        .optional()
        .describe("A query such as `SELECT * FROM s3object s WHERE s.Name = 'Jane'`. It runs first."),
      selectInput: selectInput
        .optional()
        .describe('How `select` reads: `format`, `header`, `delimiter`, `quote`, `escape`, `encoding`.'),
      selectOutput: selectOutput.optional().describe('How `select` writes: `format`, `header`, `delimiter`.'),
      program: program
        .optional()
        .describe("A program in the worker's config. It gets the input's path, the output's, then `args`."),
      function: z.string().min(1).optional().describe("A function in the worker's `transforms`."),
      args,
      timeout,
      allowEmpty: z
        .boolean()
        .default(false)
        .describe('Upload the output of a program or function even if it is empty.'),
      ...writeFields,
      ...accessFields,
      ...destinationAccessFields,
    })
    .check(propertiesAgree)
    .refine(
      (input) => givenCount(input.select, input.program, input.function) > 0,
      crossCheck('program', 'give `program`, `function` or `select`'),
    )
    .refine(
      (input) => givenCount(input.program, input.function) < 2,
      crossCheck('function', 'does not go with `program`'),
    )
    .refine(
      (input) => input.args.length === 0 || givenCount(input.program, input.function) > 0,
      crossCheck('args', 'need a `program` or a `function`'),
    )
    .refine(
      (input) => input.select ?? givenCount(input.selectInput, input.selectOutput) === 0,
      crossCheck('select', 'is needed by `selectInput` and `selectOutput`'),
    ),
  result: z.object({ destination: z.string(), bytes: count }),
  label: ({ source, destination }) => `Transform ${source} into ${destination}`,
});

export const runProgram = defineOperation({
  kind: 'activity',
  summary: "Run a program that is named in the worker's config.",
  input: z.strictObject({
    program,
    args,
    timeout,
    retry: z.boolean().default(false).describe('Start it again if its worker stops while it runs.'),
  }),
  result: z.object({ output: z.string(), truncated: z.boolean() }),
  label: (input) => `Run ${input.program}`,
});
