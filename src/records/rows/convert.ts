import type { ReaderOptions } from '../../operations/records.js';
import type { Shapes } from '../../operations/shapes.js';
import { asJson } from '../sql/typed.js';
import type { BadRows, SourceFile } from '../types.js';
import type { Column } from './branches.js';
import { type Copied, type CopyOptions, copyRows } from './copy.js';
import { settled, surveyShapes } from './shapes.js';
import { readRows, type Stretch } from './stretch.js';

/** A stretch's good rows as one relation. Where files disagree on a field's type, JSON holds each value as it is. */
function relationOf(stretch: Stretch): { relation: string; columns: Column[] } {
  const columns = (stretch.branches[0]?.columns ?? []).map(({ name }, index) => {
    const present = stretch.branches
      .flatMap((branch) => branch.columns[index] ?? [])
      .filter(({ origin }) => origin !== 'absent');
    const [type = 'VARCHAR', other] = new Set(present.map((column) => column.type));
    return { name, sql: `f${index}`, type: other ? 'JSON' : type };
  });
  const relation = stretch.goodRows((branch) => {
    const values = branch.columns.map((value, index) => {
      const type = columns[index]?.type;
      return `, ${value.type === type ? value.sql : value.origin === 'absent' ? 'NULL' : asJson(value)} AS f${index}`;
    });
    return `_at${values.join('')}`;
  });
  return { relation, columns };
}

/** What each column holds in each stretch, so that `convertRows` can give every part the same types. */
export function surveyRows(files: SourceFile[], options: ReaderOptions, signal?: AbortSignal): Promise<Shapes[]> {
  return readRows(files, options, signal, (stretch) => {
    const { relation, columns } = relationOf(stretch);
    return surveyShapes(stretch.database, relation, columns);
  });
}

export interface ConvertedPart extends Copied {
  /** The file or, if the output is partitioned, the folder that holds `paths`. */
  root: string;
  columns: { name: string; type: string }[];
  badRows: BadRows;
}

/** Converts files in one pass. With `shapes`, JSON values and exact numbers get the plain type that holds them all. */
export async function convertRows(
  files: SourceFile[],
  options: ReaderOptions,
  output: CopyOptions & { shapes?: Shapes | undefined },
  signal: AbortSignal | undefined,
  onPart: (part: ConvertedPart) => Promise<void>,
): Promise<void> {
  await readRows(files, options, signal, async (stretch) => {
    const { relation, columns: open } = relationOf(stretch);
    const columns = open.map((column, index) => ({ ...settled(column, output.shapes?.[index]), name: column.name }));
    const root = stretch.newPath();
    const copied = await copyRows(stretch.database, relation, columns, root, output, stretch.bytesPerRow);
    const badRows = await stretch.badRows(copied.rows);
    await stretch.handOn(() => onPart({ ...copied, root, columns, badRows }));
  });
}
