import type { Step } from '../../operations/transforms.js';
import type { Field } from '../fields.js';
import { castOf, defaulted } from './casts.js';
import type { NumberStyle } from './numbers.js';
import { literal, trimmed } from './text.js';
import { asText, shown, type Typed } from './typed.js';

/** A condition that makes a row bad. `reason` is SQL, and is computed only for bad rows. */
export interface Check {
  when: string;
  column?: string;
  reason: string;
}

/** Rows as they were staged. Each has `_at`, its place in the batch, and `_line`, which is NULL where `_at` tells it. */
export interface RowSource {
  sql: string;
  /** The row's text, for a rejects file. */
  raw: string;
  style: NumberStyle;
  /** Whether values are text only because the format has no types. */
  untyped?: boolean;
  checks: Check[];
  input(field: Field): Typed;
}

/** A query that grows by layers of named values, so that no expression is written twice. */
export class FieldQuery {
  readonly checks: Check[];
  private readonly layers: string[][] = [];
  private readonly depths = new Map<string, number>();

  constructor(readonly source: RowSource) {
    this.checks = [...source.checks];
  }

  get sql(): string {
    return this.layers.reduce((inner, layer) => `SELECT *, ${layer.join(', ')} FROM (${inner})`, this.source.sql);
  }

  /** True for a bad row. */
  get isBad(): string {
    return `(${['false', ...this.checks.map(({ when }) => `coalesce(${when}, false)`)].join(' OR ')})`;
  }

  /** A bad row as a line that `BadRowFile` reads. */
  get badLine(): string {
    const cases = this.checks.map(({ when, column, reason }) => {
      return `WHEN ${when} THEN [${column === undefined ? 'NULL' : literal(column)}, ${reason}]`;
    });
    const problem = `CASE WHEN false THEN [''] ${cases.join(' ')} END`;
    return `chr(9) || json_array(_at, _line, ${problem}, ${this.source.raw})::VARCHAR`;
  }

  /** Names a value that is computed from the source and from `from`. */
  add({ sql, type }: Typed, from: Typed[] = []): Typed {
    if (/^\w+$/.test(sql) && sql !== 'NULL') return { sql, type };
    const depth = Math.max(0, ...from.map((value) => (this.depths.get(value.sql) ?? -1) + 1));
    const name = `_v${this.depths.size}`;
    (this.layers[depth] ??= []).push(`${sql} AS ${name}`);
    this.depths.set(name, depth);
    return { sql: name, type };
  }

  /** Applies a field's steps. A failed cast gives NULL and a check that names it. */
  field(field: Field): Typed {
    const start = this.add(this.source.input(field));
    return field.steps.reduce((input, step) => this.step(field, step, input), start);
  }

  step(field: Field, step: Step, input: Typed, style = this.source.style): Typed {
    if (step.kind === 'default') {
      const { text, recast } = defaulted(step, input);
      const filled = this.add(text, [input]);
      return recast ? this.step(field, recast, filled, { decimalSeparator: '.' }) : filled;
    }
    const { complaint, ...cast } = castOf(step, input, style);
    const output = this.add(cast, [input]);
    if (complaint) {
      this.checks.push({
        when: `CASE WHEN ${output.sql} IS NULL THEN ${trimmed(asText(input))} <> '' END`,
        column: field.source,
        reason: `${shown(asText(input))} || ' ' || ${complaint}`,
      });
    }
    return output;
  }
}
