import type { Step } from '../../operations/transforms.js';
import type { Field } from '../fields.js';
import { castOf, defaulted } from './casts.js';
import type { NumberStyle } from './numbers.js';
import { bind, literal, SUBJECT, trimmed } from './text.js';
import { asText, shown, type Typed } from './typed.js';

/** A condition that makes a row bad. `reason` is SQL, and is computed only for bad rows. */
export interface Check {
  when: string;
  column?: string;
  reason: string;
  /** Text that `reason` speaks of as `SUBJECT`. Checks with such a reason in common share its SQL. */
  subject?: string;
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

interface Named {
  name: string;
  sql: string;
  /** The same SQL as a function of `ELEMENT`, and its argument. */
  cast?: { general: string; input: Typed } | undefined;
}

const ELEMENT = '_element';
const MOST_COPIES_OF_A_CAST = 4;

/** DuckDB takes megabytes for each copy of a cast, so many columns with the same cast go through one, as a list. */
function withLayer(inner: string, layer: Named[], depth: number): string {
  const groups = Map.groupBy(layer, ({ cast }) => (cast ? cast.input.type + cast.general : ''));
  const lists: string[] = [];
  const values = [...groups.values()].flatMap((group) => {
    const general = group[0]?.cast?.general;
    if (!general || group.length <= MOST_COPIES_OF_A_CAST) return group.map(({ name, sql }) => `${sql} AS ${name}`);
    const list = `_list${depth}_${lists.length}`;
    const inputs = group.map(({ cast }) => cast?.input.sql).join(', ');
    lists.push(`list_transform([${inputs}], lambda ${ELEMENT}: ${general}) AS ${list}`);
    return group.map(({ name }, index) => `${list}[${index + 1}] AS ${name}`);
  });
  return `SELECT *, ${values.join(', ')} FROM (${lists.length > 0 ? `SELECT *, ${lists.join(', ')} FROM (${inner})` : inner})`;
}

/** A query that grows by layers of named values, so that no expression is written twice. */
export class FieldQuery {
  readonly checks: Check[];
  private readonly layers: Named[][] = [];
  private readonly depths = new Map<string, number>();

  constructor(readonly source: RowSource) {
    this.checks = [...source.checks];
  }

  get sql(): string {
    return this.layers.reduce(withLayer, this.source.sql);
  }

  /** True for a bad row. */
  get isBad(): string {
    return `(${['false', ...this.checks.map(({ when }) => `coalesce(${when}, false)`)].join(' OR ')})`;
  }

  /** A bad row as a line that `BadRowFile` reads. */
  get badLine(): string {
    const shared = [...new Set(this.checks.filter(({ subject }) => subject).map(({ reason }) => reason))];
    const cases = this.checks.map(({ when, column, reason, subject }) => {
      const name = column === undefined ? 'NULL' : literal(column);
      return `WHEN ${when} THEN [${name}, '${subject ? shared.indexOf(reason) : ''}', ${subject ?? reason}]`;
    });
    const reasons = shared.map((reason, index) => `WHEN '${index}' THEN ${reason}`);
    const explained = `[problem[1], CASE problem[2] WHEN '' THEN ${SUBJECT} ${reasons.join(' ')} END]`;
    const problem = bind('problem', `CASE WHEN false THEN [''] ${cases.join(' ')} END`, explained);
    return `chr(9) || json_array(_at, _line, ${problem}, ${this.source.raw})::VARCHAR`;
  }

  /** Names a value that is computed from the source and from `from`. */
  add({ sql, type }: Typed, from: Typed[] = [], cast?: Named['cast']): Typed {
    if (/^\w+$/.test(sql) && sql !== 'NULL') return { sql, type };
    const depth = Math.max(0, ...from.map((value) => (this.depths.get(value.sql) ?? -1) + 1));
    const name = `_v${this.depths.size}`;
    (this.layers[depth] ??= []).push({ name, sql, cast });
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
    // Casts name their input many times, so a JSON value is made text once. With a decimal comma its type matters.
    if (input.type === 'JSON' && style.decimalSeparator !== ',')
      return this.step(field, step, this.add({ type: 'VARCHAR', sql: asText(input) }, [input]), style);
    const { complaint, ...cast } = castOf(step, input, style);
    const general = castOf(step, { sql: ELEMENT, type: input.type }, style).sql;
    const output = this.add(cast, [input], complaint ? { general, input } : undefined);
    if (complaint) {
      this.checks.push({
        when: `CASE WHEN ${output.sql} IS NULL THEN ${trimmed(asText(input))} <> '' END`,
        column: field.source,
        reason: `${shown(SUBJECT)} || ' ' || ${complaint}`,
        subject: asText(input),
      });
    }
    return output;
  }
}
