import { DrayageError } from '../../operations/errors.js';
import { plainName } from '../../operations/warehouse-columns.js';
import { findName } from '../fields.js';
import { excerpt, listOf } from '../problems.js';

/** The place of the column that a field goes into, or -1. */
export function columnOf(field: string, columns: string[]): number {
  const sameLetters = columns.findIndex((column) => column.toLowerCase() === field.toLowerCase());
  return [sameLetters, findName(columns, field), findName(columns, plainName(field))].find((at) => at >= 0) ?? -1;
}

/** For each column, the place of the field that fills it, or -1. No field is dropped unless that is asked for. */
export function matchFields(fields: string[], columns: string[], ignoreUnknown: boolean): number[] {
  const places = fields.map((field) => columnOf(field, columns));
  const unknown = fields.filter((_, index) => places[index] === -1);
  if (unknown.length > 0 && (!ignoreUnknown || unknown.length === fields.length)) {
    const advice =
      unknown.length === fields.length
        ? 'Say where the rows of a JSON document are with `rows`, name the columns of a headless CSV file with `header`, or rename fields with `mapping`.'
        : 'Set `addColumns` or `ignoreUnknownValues`, or pick and rename fields with `mapping`.';
    const problem = `The source has ${listOf(unknown)}, and the table has no such column. It has ${listOf(columns)}.`;
    throw new DrayageError('UnknownColumn', `${problem} ${advice}`);
  }
  return columns.map((column, index) => {
    const rivals = fields.filter((_, at) => places[at] === index);
    if (rivals.length <= 1) return places.indexOf(index);
    const problem = `The fields ${listOf(rivals)} would all go into the column ${excerpt(column)}.`;
    throw new DrayageError('InvalidColumnName', `${problem} Rename them with \`mapping\`.`);
  });
}
