import { z } from 'zod';

const TYPES =
  'STRING BYTES INTEGER INT64 FLOAT FLOAT64 NUMERIC BIGNUMERIC BOOLEAN BOOL TIMESTAMP DATE TIME DATETIME GEOGRAPHY JSON RECORD STRUCT'.split(
    ' ',
  );

/** A field as BigQuery's API and `bq show --schema` write it. */
export interface BigQueryField {
  name: string;
  type: string;
  mode?: string | undefined;
  fields?: BigQueryField[] | undefined;
  precision?: string | number | undefined;
  scale?: string | number | undefined;
  defaultValueExpression?: string | undefined;
  [setting: string]: unknown;
}

const oneOf = (choices: string[]): z.ZodType<string, string> =>
  z
    .string()
    .toUpperCase()
    .refine((text) => choices.includes(text), `expected one of ${choices.join(', ')}`);
const size = z.union([z.string().regex(/^\d+$/), z.int().nonnegative()]).optional();

export const bigQueryFields: z.ZodType<BigQueryField[], BigQueryField[]> = z
  .array(
    z
      .strictObject({
        name: z.string().min(1).max(300),
        type: oneOf(TYPES),
        mode: oneOf(['NULLABLE', 'REQUIRED', 'REPEATED']).optional(),
        fields: z.lazy(() => z.union([bigQueryFields, z.tuple([])])).optional(),
        description: z.string().nullish(),
        maxLength: size,
        precision: size,
        scale: size,
        roundingMode: z.string().optional(),
        collation: z.string().optional(),
        defaultValueExpression: z.string().optional(),
        policyTags: z.strictObject({ names: z.array(z.string()).optional() }).optional(),
      })
      .refine(
        ({ type, fields }) => /^(RECORD|STRUCT)$/.test(type) === Boolean(fields?.length),
        'a RECORD needs `fields`, and no other type has them',
      ),
  )
  .min(1)
  .refine(
    (fields) => new Set(fields.map(({ name }) => name.toLowerCase())).size === fields.length,
    'two fields have the same name',
  );
