// Makes each value fit its column before a warehouse sees it, as warehouses round and cut in silence.
import { parseDatePattern } from '../../operations/date-patterns.js';
import type { ReaderOptions } from '../../operations/records.js';
import type { Step } from '../../operations/transforms.js';
import type { ValueType } from '../../operations/warehouse-columns.js';
import type { Branch } from '../rows/branches.js';
import type { FieldQuery } from '../sql/field-query.js';
import { literal, matches, SUBJECT } from '../sql/text.js';
import { asJson, asText, shown, type Typed } from '../sql/typed.js';

type Column = Branch['columns'][number];
export type BinaryEncoding = 'hex' | 'base64';

const JSON_STRING = String.raw`"(?:[^"\\]|\\.)*"`;

/** For text that needs no escapes. Numbers are quoted too, since both warehouses read bare ones through a double. */
function quoted(text: string): string {
  return `'"' || ${text} || '"'`;
}

/** Quotes the numbers that a double would round. Within free-form JSON a fraction has to stay a number. */
function withLongNumbersQuoted(json: string, holdsJson: boolean): string {
  const pattern = holdsJson
    ? String.raw`(${JSON_STRING}|-?\d+[.eE][\d.eE+-]*)|(-?\d{16,})`
    : String.raw`(${JSON_STRING})|(-?\d[\d.]{15,}[\deE+-]*)`;
  const marked = `regexp_replace(${json}, ${literal(pattern)}, '\\1' || chr(1) || '\\2' || chr(1), 'g')`;
  return `CASE WHEN regexp_matches(${json}, '[\\d.]{16}')
    THEN replace(replace(${marked}, chr(1) || chr(1), ''), chr(1), '"') ELSE ${json} END`;
}

/** One field of a branch on its way into one column. */
export class Cell {
  constructor(
    private readonly query: FieldQuery,
    private readonly column: Column,
    private readonly options: ReaderOptions,
  ) {}

  /** The value as JSON text, or NULL. A value that does not fit makes its row bad. */
  as(type: ValueType, binary: BinaryEncoding): Typed {
    switch (type.kind) {
      case 'text':
        return this.text(type.maxBytes);
      case 'integer':
      case 'decimal':
      case 'float':
        return this.json(this.number(type), (sql) => quoted(`${sql}::VARCHAR`));
      case 'boolean':
        return this.json(this.cast({ kind: 'boolean' }), (sql) => `${sql}::VARCHAR`);
      case 'date':
        return this.json(this.time('date', this.options.dateFormat), (sql) => quoted(`${sql}::VARCHAR`));
      case 'timestamp': {
        const format = `'%Y-%m-%d %H:%M:%S.%f${type.zoned ? '+00:00' : ''}'`;
        return this.json(this.time('timestamp', this.options.timestampFormat), (sql) =>
          quoted(`strftime(${sql}, ${format})`),
        );
      }
      case 'binary': {
        const bytes = this.column.type === 'BLOB' ? this.column : this.cast({ kind: 'binary' });
        return this.json(bytes, (sql) => quoted(binary === 'hex' ? `hex(${sql})` : `to_base64(${sql})`));
      }
      case 'json':
        return this.document();
      case 'nested':
        return this.json(this.document(), (sql) => withLongNumbersQuoted(sql, type.holdsJson));
    }
  }

  private json(from: Typed, write: (sql: string) => string): Typed {
    return this.query.add({ type: 'JSON', sql: write(from.sql) }, [from]);
  }

  private cast(step: Step): Typed {
    return this.query.step(this.column.field, step, this.column);
  }

  private refuse(when: string, reason: string): void {
    const { column } = this;
    const explained = `${shown(SUBJECT)} || ${literal(` ${reason}`)}`;
    this.query.checks.push({ when, column: column.field.source, reason: explained, subject: asText(column) });
  }

  private text(maxBytes: number | undefined): Typed {
    const value = this.column.type === 'BLOB' ? this.cast({ kind: 'string' }) : this.column;
    const encoded = `to_json(${asText(value)})::VARCHAR`;
    const json = this.json(value, (sql) =>
      value.type === 'JSON' ? `CASE WHEN starts_with(${sql}, '"') THEN ${sql} ELSE ${encoded} END` : encoded,
    );
    if (maxBytes) {
      const tooLong = `CASE WHEN strlen(${json.sql}) > ${maxBytes} THEN strlen(${asText(value)}) > ${maxBytes} END`;
      this.refuse(tooLong, `is longer than the column's ${maxBytes} bytes`);
    }
    return json;
  }

  private number(type: ValueType): Typed {
    const { column } = this;
    if (type.kind === 'decimal') {
      const { precision, scale } = type;
      const number = column.type === 'NUMBER' ? column : this.cast({ kind: 'number' });
      const whole = precision > scale ? `\\d{1,${precision - scale}}` : '0';
      const point = `instr(${number.sql} || '.', '.')`;
      // Most numbers fit by their length alone, which is quicker to see.
      const isShort = `${point} <= ${precision - scale + 1} AND strlen(${number.sql}) - ${point} <= ${scale}`;
      this.refuse(
        `CASE WHEN ${isShort} THEN false ELSE NOT ${matches(number.sql, `-?${whole}(\\.\\d{0,${scale}}0*)?`)} END`,
        `does not fit decimal(${precision},${scale}) without rounding`,
      );
      return number;
    }
    if (type.kind !== 'integer') return /^(FLOAT|DOUBLE)$/.test(column.type) ? column : this.cast({ kind: 'double' });
    const fits = column.type === 'INTEGER' || (column.type === 'BIGINT' && type.bits === 64);
    const integer = fits ? column : this.cast({ kind: type.bits === 64 ? 'long' : 'int' });
    if (type.bits === 16)
      this.refuse(`${integer.sql} NOT BETWEEN -32768 AND 32767`, 'is not a whole number of 16 bits');
    return integer;
  }

  private time(kind: 'date' | 'timestamp', format: string | undefined): Typed {
    if (this.column.type === kind.toUpperCase()) return this.column;
    return this.cast({ kind, pattern: format === undefined ? undefined : parseDatePattern(format) });
  }

  private document(): Typed {
    const value = this.column.origin === 'text' ? this.cast({ kind: 'json' }) : this.column;
    // A Parquet file's own JSON column may span lines.
    return this.json(value, () => `nullif(replace(replace(${asJson(value)}, chr(10), ' '), chr(13), ' '), 'null')`);
  }
}
