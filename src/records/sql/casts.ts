import type { Step } from '../../operations/transforms.js';
import { decimalPlaces, numberOf, type NumberStyle, separatorAdvice } from './numbers.js';
import { bind, literal, matches, SUBJECT, trimmed } from './text.js';
import { dateOf, timeAdvice, timestampOf } from './times.js';
import { asText, isNumeric, type Typed } from './typed.js';

/** A step's output. Where it has a `complaint`, NULL out of text that is not blank is a failure. */
export interface Cast extends Typed {
  /** SQL that says what is wrong with the text in `SUBJECT`. */
  complaint?: string;
}

const TRUE = "'true', 't', 'yes', 'y', '1'";
const FALSE = "'false', 'f', 'no', 'n', '0'";

/** Casts to a type that holds `places` decimal places. DuckDB alone would round 1.7 to 2. */
function exactly(text: string, type: string, places: number, style: NumberStyle): string {
  const other = bind(
    'x',
    numberOf(text, style),
    `CASE WHEN ${decimalPlaces('x')} <= ${places} THEN TRY_CAST(x AS ${type}) END`,
  );
  const pointIsSure = style.decimalSeparator ? style.decimalSeparator === '.' : !style.semicolons;
  const usual =
    places > 0 && pointIsSure
      ? matches(text, `-?\\d+(\\.\\d{1,${places}})?`)
      : `TRY_CAST(${text} AS BIGINT)::VARCHAR = ${text}`;
  return `CASE WHEN ${text} IS NULL OR ${usual} THEN TRY_CAST(${text} AS ${type}) ELSE ${other} END`;
}

function numeric(step: Step, input: Typed, textStyle: NumberStyle): Cast {
  // A value that is a number already is not subject to the separators of text.
  const style = isNumeric(input.type) ? { decimalSeparator: '.' as const } : textStyle;
  const plain = asText(input);
  const text =
    input.type === 'JSON' && style.decimalSeparator === ','
      ? `CASE WHEN starts_with(${input.sql}, '"') THEN ${plain} ELSE replace(${plain}, '.', ',') END`
      : plain;
  const cast = (type: string, sql: string, expected: string): Cast => {
    return { type, sql, complaint: `coalesce(${separatorAdvice(SUBJECT, style)}, ${literal(`is not ${expected}`)})` };
  };
  if (step.kind === 'int') return cast('INTEGER', exactly(text, 'INTEGER', 0, style), 'a whole number of 32 bits');
  if (step.kind === 'long') return cast('BIGINT', exactly(text, 'BIGINT', 0, style), 'a whole number of 64 bits');
  if (step.kind === 'decimal') {
    const type = `DECIMAL(${step.precision},${step.scale})`;
    return cast(
      type,
      exactly(text, type, step.scale, style),
      `a number that fits ${type.toLowerCase()} without rounding`,
    );
  }
  if (step.kind !== 'double') return cast('NUMBER', numberOf(text, style), 'a number');
  const double = `nullif(nullif(TRY_CAST(${numberOf(text, style)} AS DOUBLE), 'inf'::DOUBLE), '-inf'::DOUBLE)`;
  return cast('DOUBLE', double, 'a number that fits a double');
}

/** A set is written as a JSON array or with commas. Outside DynamoDB it is a JSON array. */
function setOf(text: string, numbers: boolean, { decimalSeparator }: NumberStyle): Cast {
  const member = numbers ? `${numberOf('e', { decimalSeparator: '.' })}` : 'to_json(e)::VARCHAR';
  const members = `list_transform(string_split(v, ','), lambda raw: ${bind('e', `nullif(${trimmed('raw')}, '')`, member)})`;
  const listed = bind('l', members, `CASE WHEN list_count(l) = len(l) THEN '[' || array_to_string(l, ',') || ']' END`);
  const element = numbers ? "'UBIGINT', 'BIGINT', 'DOUBLE'" : "'VARCHAR'";
  const sql = `CASE WHEN starts_with(v, '[') THEN CASE WHEN try(list_has_all([${element}], json_type(v, '$[*]'))) THEN v END
    WHEN NOT regexp_matches(v, '[;|${numbers && decimalSeparator === ',' ? ',' : ''}]') THEN ${listed} END`;
  const complaint = literal(`is not a set: write ${numbers ? '[1,2] or 1,2' : '["a","b"] or a,b'}`);
  return { type: 'JSON', sql: `${bind('v', trimmed(text), sql)}`, complaint };
}

function stepThatMade(type: string): Step | undefined {
  const [, precision, scale] = /^DECIMAL\((\d+), ?(\d+)\)$/.exec(type) ?? [];
  if (precision) return { kind: 'decimal', precision: Number(precision), scale: Number(scale) };
  if (type.startsWith('TIMESTAMP')) return { kind: 'timestamp' };
  const kinds = {
    NUMBER: 'number',
    INTEGER: 'int',
    DOUBLE: 'double',
    FLOAT: 'double',
    BOOLEAN: 'boolean',
    DATE: 'date',
    BLOB: 'binary',
  } as const;
  const kind = Object.entries(kinds).find(([name]) => name === type)?.[1] ?? (isNumeric(type) ? 'long' : undefined);
  return kind && { kind };
}

/** A default is put in as text, and the value is cast again, so that a default of the wrong type is a failure too. */
export function defaulted(step: Step & { kind: 'default' }, input: Typed): { text: Typed; recast?: Step } {
  if (step.value === null) return { text: input };
  if (input.type === 'JSON') {
    const json = literal(step.bare ? step.value : JSON.stringify(step.value));
    return {
      text: { type: 'JSON', sql: `coalesce(nullif(nullif(${input.sql}::VARCHAR, 'null'), '""'), ${json})` },
    };
  }
  const sql = `coalesce(nullif(${asText(input)}, ''), ${literal(step.value)})`;
  return { text: { type: 'VARCHAR', sql }, recast: stepThatMade(input.type) };
}

export function castOf(step: Exclude<Step, { kind: 'default' }>, input: Typed, style: NumberStyle): Cast {
  const text = asText(input);
  switch (step.kind) {
    case 'string':
      return input.type === 'BLOB'
        ? { type: 'VARCHAR', sql: `try(decode(${input.sql}))`, complaint: "'is base64 of bytes that are not UTF-8'" }
        : { type: 'VARCHAR', sql: text };
    case 'lowercase':
      return { type: 'VARCHAR', sql: `lower(${text})` };
    case 'uppercase':
      return { type: 'VARCHAR', sql: `upper(replace(${text}, 'ß', 'SS'))` };
    case 'trim':
      return { type: 'VARCHAR', sql: trimmed(text) };
    case 'boolean': {
      const other = bind(
        'b',
        `lower(${trimmed(text)})`,
        `CASE WHEN b IN (${TRUE}) THEN true WHEN b IN (${FALSE}) THEN false END`,
      );
      const sql = `CASE WHEN ${text} = 'true' THEN true WHEN ${text} = 'false' THEN false ELSE ${other} END`;
      return { type: 'BOOLEAN', sql, complaint: "'is not true, false, yes, no, 1 or 0'" };
    }
    case 'binary':
      return { type: 'BLOB', sql: `try(from_base64(${trimmed(text)}))`, complaint: "'is not base64'" };
    case 'json': {
      const sql = `CASE WHEN json_valid(${text}) THEN regexp_replace(${trimmed(text)}, '[\\r\\n]', ' ', 'g') END`;
      return { type: 'JSON', sql, complaint: "'is not JSON'" };
    }
    case 'stringSet':
    case 'numberSet':
      return setOf(text, step.kind === 'numberSet', style);
    case 'date':
    case 'timestamp': {
      // A value that is a date or a time already has no pattern to follow.
      const pattern = /^(DATE|TIMESTAMP)/.test(input.type) ? undefined : step.pattern;
      const sql = (step.kind === 'date' ? dateOf : timestampOf)(text, pattern);
      return { type: step.kind.toUpperCase(), sql, complaint: timeAdvice(SUBJECT, step.kind, pattern) };
    }
    default:
      return numeric(step, input, style);
  }
}
