import type { Shape, Shapes } from '../../operations/shapes.js';
import type { Database } from '../database.js';
import { decimalPlaces, numberOf, numberType, wholeDigits } from '../sql/numbers.js';
import { asText, type Typed } from '../sql/typed.js';

export function isUnsettled({ type }: Typed): boolean {
  return type === 'JSON' || type === 'NUMBER';
}

/** Looks at every value of the JSON and number columns of `relation`. */
export async function surveyShapes(database: Database, relation: string, columns: Typed[]): Promise<Shapes> {
  const open = columns.filter(isUnsettled);
  if (open.length === 0) return columns.map(() => null);
  const numbers = open.map(({ sql, type }, index) => {
    const written = `CASE WHEN contains(${sql}, 'e') OR contains(${sql}, 'E') THEN coalesce(${numberOf(sql, {})}, repeat('9', 39)) ELSE ${sql} END`;
    return `${type === 'NUMBER' ? sql : `CASE WHEN ascii(${sql}) BETWEEN 45 AND 57 THEN ${written} END`} AS n${index}`;
  });
  const measures = open.map(({ sql }, index) => {
    const starts = (...characters: string[]): string =>
      `coalesce(bool_or(ascii(${sql}) IN (${characters.map((character) => character.charCodeAt(0)).join(', ')})), false)`;
    return `{strings: ${starts('"')}, booleans: ${starts('t', 'f')}, nested: ${starts('[', '{')}, numbers: count(n${index}) > 0,
      wholeDigits: coalesce(max(${wholeDigits(`n${index}`)}), 0)::INTEGER,
      decimalPlaces: coalesce(max(${decimalPlaces(`n${index}`)}), 0)::INTEGER}`;
  });
  const [row] = await database.all<{ shapes: Shape[] }>(
    `SELECT [${measures.join(', ')}] AS shapes FROM (SELECT *, ${numbers.join(', ')} FROM ${relation})`,
  );
  return columns.map((column) => row?.shapes[open.indexOf(column)] ?? null);
}

/** The column in the one plain type that holds all its values exactly. Where none does, it stays as it is. */
export function settled(column: Typed, shape: Shape | null | undefined): Typed {
  if (!shape || !isUnsettled(column)) return column;
  if (shape.nested || Number(shape.strings) + Number(shape.booleans) + Number(shape.numbers) > 1) return column;
  if (!shape.numbers && !shape.booleans && column.type === 'JSON') return { type: 'VARCHAR', sql: asText(column) };
  const type = shape.booleans ? 'BOOLEAN' : numberType(shape.wholeDigits, shape.decimalPlaces);
  return type
    ? { type, sql: `nullif(${column.sql}, 'null')::${type}` }
    : { type: 'NUMBER', sql: `nullif(${column.sql}, 'null')` };
}
