// Between BigQuery's fields and the column types that staging knows.
import type { BigQueryField } from '../../operations/bigquery-schema.js';
import {
  inferType,
  plainName,
  type Profile,
  type TargetColumn,
  type ValueType,
} from '../../operations/warehouse-columns.js';

const NUMERIC = { kind: 'decimal', precision: 38, scale: 9 } as const;
const SCALARS: [types: RegExp, type: ValueType][] = [
  [/^(INTEGER|INT64)$/, { kind: 'integer', bits: 64 }],
  [/^FLOAT(64)?$/, { kind: 'float' }],
  [/^NUMERIC$/, NUMERIC],
  [/^BIGNUMERIC$/, { kind: 'decimal', precision: 76, scale: 38 }],
  [/^BOOL(EAN)?$/, { kind: 'boolean' }],
  [/^DATE$/, { kind: 'date' }],
  [/^DATETIME$/, { kind: 'timestamp', zoned: false }],
  [/^TIMESTAMP$/, { kind: 'timestamp', zoned: true }],
  [/^BYTES$/, { kind: 'binary' }],
  [/^JSON$/, { kind: 'json' }],
];
const NAMES = { text: 'STRING', integer: 'INTEGER', binary: 'BYTES' } as Partial<Record<ValueType['kind'], string>>;

function holdsJson({ type, fields = [] }: BigQueryField): boolean {
  return type === 'JSON' || fields.some(holdsJson);
}

function valueTypeOf(field: BigQueryField): ValueType {
  const { type, mode, fields, precision, scale = 0 } = field;
  const repeated = mode === 'REPEATED';
  if (repeated || fields?.length) return { kind: 'nested', holdsJson: holdsJson(field), repeated };
  if (precision) return { kind: 'decimal', precision: Number(precision), scale: Number(scale) };
  return SCALARS.find(([types]) => types.test(type))?.[1] ?? { kind: 'text' };
}

export function targetColumnOf(field: BigQueryField): TargetColumn {
  const required = field.defaultValueExpression ? 'if present' : 'always';
  return { name: field.name, type: valueTypeOf(field), required: field.mode === 'REQUIRED' ? required : undefined };
}

export function inferField(profile: Profile): BigQueryField {
  const [name, type] = [plainName(profile.name), inferType(profile)];
  if (type.kind !== 'decimal') return { name, type: NAMES[type.kind] ?? type.kind.toUpperCase() };
  const fits = type.scale <= NUMERIC.scale && type.precision - type.scale <= NUMERIC.precision - NUMERIC.scale;
  return { name, type: fits ? 'NUMERIC' : 'BIGNUMERIC' };
}
