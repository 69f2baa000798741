import type { ValueType } from './warehouse-columns.js';

const MAX_VARCHAR_BYTES = 65_535;
const DECLARATION = /^([a-z][a-z\d ]*?) *(?:\( *(\d+|max) *(?:, *(\d+) *)?\))?$/;

/** Reads a type as people declare it or the catalogue prints it. Undefined for anything else. */
export function parseRedshiftType(text: string): ValueType | undefined {
  const [, name = '', size, scale = 0] = DECLARATION.exec(text.trim().toLowerCase()) ?? [];
  const maxBytes = size === 'max' ? MAX_VARCHAR_BYTES : size ? Number(size) : undefined;
  const types: [RegExp, ValueType][] = [
    [/^(n?varchar|character varying|text)$/, { kind: 'text', maxBytes: maxBytes ?? 256 }],
    [/^(n?char|character)$/, { kind: 'text', maxBytes: maxBytes ?? 1 }],
    [/^(smallint|int2)$/, { kind: 'integer', bits: 16 }],
    [/^(integer|int4?)$/, { kind: 'integer', bits: 32 }],
    [/^(bigint|int8)$/, { kind: 'integer', bits: 64 }],
    [/^(decimal|numeric)$/, { kind: 'decimal', precision: Number(size ?? 18), scale: Number(scale) }],
    [/^(real|float[48]?|double precision)$/, { kind: 'float' }],
    [/^bool(ean)?$/, { kind: 'boolean' }],
    [/^date$/, { kind: 'date' }],
    [/^timestamp( without time zone)?$/, { kind: 'timestamp', zoned: false }],
    [/^timestamp(tz| with time zone)$/, { kind: 'timestamp', zoned: true }],
    [/^(varbyte|varbinary|binary varying)$/, { kind: 'binary' }],
    [/^super$/, { kind: 'json' }],
    [/^(time(tz| with(out)? time zone)?|geometry|geography)$/, { kind: 'text' }],
  ];
  return types.find(([names]) => names.test(name))?.[1];
}

export function redshiftTypeName(type: ValueType): string {
  switch (type.kind) {
    case 'text':
      return `VARCHAR(${Math.min(type.maxBytes ?? Infinity, MAX_VARCHAR_BYTES)})`;
    case 'integer':
      return type.bits === 64 ? 'BIGINT' : 'INTEGER';
    case 'decimal':
      return `DECIMAL(${type.precision},${type.scale})`;
    case 'timestamp':
      return 'TIMESTAMPTZ';
    case 'float':
      return 'DOUBLE PRECISION';
    case 'binary':
      return 'VARBYTE(1024000)';
    case 'json':
    case 'nested':
      return 'SUPER';
    default:
      return type.kind.toUpperCase();
  }
}
